// The edges that leave a set of molecules. An interaction is stored once, at its smaller id.
// A row per molecule travels several times faster than a row per edge, and the engine's numbers
// faster than ids, so the first part says which number each molecule has. A target is listed once
// for each source that reports it; the caller counts those and keeps the targets inside the set.
// :param {ids: ["HGNC:7553", "HGNC:11998"], unfiltered: true, sources: [], evidence: []}
UNWIND $ids AS id
MATCH (a:Molecule {id: id})
RETURN a.id AS molecule, 'is' AS relation, [id(a)] AS numbers
UNION ALL
UNWIND $ids AS id
MATCH (a:Molecule {id: id})-[e:REGULATES]->(b)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS molecule, 'regulates' AS relation, collect(id(b)) AS numbers
UNION ALL
UNWIND $ids AS id
MATCH (a:Molecule {id: id})-[e:INTERACTS_WITH]->(b)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS molecule, 'interacts' AS relation, collect(id(b)) AS numbers
