// The edges that leave a set of molecules. An interaction is stored once, at its smaller id.
// A row per molecule travels several times faster than a row per edge. A target is listed once
// for each source that reports it; the caller counts those and keeps the targets inside the set.
// :param {ids: ["HGNC:7553", "HGNC:11998"], unfiltered: true, sources: [], evidence: []}
UNWIND $ids AS id
MATCH (a:Molecule {id: id})-[e:REGULATES]->(b:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, true AS directed, collect(b.id) AS targets
UNION ALL
UNWIND $ids AS id
MATCH (a:Molecule {id: id})-[e:INTERACTS_WITH]->(b:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, false AS directed, collect(b.id) AS targets
