// Every edge, a row per molecule and source, from which a source's share of a cohort is counted.
// :param {unfiltered: true, sources: [], evidence: []}
MATCH (a:Molecule)-[e:REGULATES]->(b:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, e.source AS source, true AS directed, collect(b.id) AS targets
UNION ALL
MATCH (a:Molecule)-[e:INTERACTS_WITH]->(b:Molecule)
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.id AS regulator, e.source AS source, false AS directed, collect(b.id) AS targets
