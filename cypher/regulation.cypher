// What a set of molecules regulates, a row per molecule and sign.
// A target is listed once for each source that reports it.
// :param {ids: ["HGNC:7553", "HGNC:11998"], unfiltered: true, sources: [], evidence: []}
UNWIND $ids AS id
MATCH (a:Molecule {id: id})-[e:REGULATES]->(b:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, e.sign AS sign, collect(b.id) AS targets
