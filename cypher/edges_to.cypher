// Every edge that arrives at a set of molecules, with its provenance.
// :param {ids: ["HGNC:7553", "HGNC:11998"], unfiltered: true, sources: [], evidence: []}
UNWIND $ids AS id
MATCH (a:Molecule)-[e:REGULATES]->(b:Molecule {id: id})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, b.id AS target, true AS directed,
       e.evidence AS evidence, e.sign AS sign, e.score AS score, e.methods AS methods,
       e.pmids AS pmids, e.source AS source, e.release AS release
UNION ALL
UNWIND $ids AS id
MATCH (a:Molecule)-[e:INTERACTS_WITH]->(b:Molecule {id: id})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, b.id AS target, false AS directed,
       e.evidence AS evidence, e.sign AS sign, e.score AS score, e.methods AS methods,
       e.pmids AS pmids, e.source AS source, e.release AS release
