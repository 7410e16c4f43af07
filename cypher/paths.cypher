// One step of the search for paths: the molecules that lead into a set of others.
// A pattern of variable length can run for hours through a hub. So the search goes back from the
// end of the path a level at a time, and asks about each molecule only once.
// A neighbour is listed once for each source that reports it.
// :param {ids: ["HGNC:13221"], interactions: false, unfiltered: true, sources: [], evidence: []}
UNWIND $ids AS id
MATCH (a:Molecule)-[e:REGULATES]->(b:Molecule {id: id})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN b.id AS id, true AS directed, collect(a.id) AS neighbours
UNION ALL
UNWIND $ids AS id
MATCH (a:Molecule)-[e:INTERACTS_WITH]-(b:Molecule {id: id})
WHERE $interactions AND ($unfiltered OR (e.source IN $sources AND e.evidence IN $evidence))
RETURN b.id AS id, false AS directed, collect(a.id) AS neighbours
