// What regulates a molecule, a row per regulator and source.
// :param {id: "HGNC:13221", unfiltered: true, sources: [], evidence: []}
MATCH (:Molecule {id: $id})<-[e:REGULATES]-(m:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN m.id AS id, m.name AS name, m.kind AS kind,
       e.source AS source, e.evidence AS evidence, e.sign AS sign, e.pmids AS pmids
