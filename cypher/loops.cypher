// The miRNA-TF couples at the heart of every loop, and which of the two regulates the other.
// A couple that regulates both ways is a feedback loop. Each gene that both regulate closes a
// feed-forward loop; the caller intersects their targets, which is quick even for two hubs.
// :param {min_sources: 1, unfiltered: true, sources: [], evidence: []}
MATCH (m:Molecule {kind: 'miRNA'})-[e:REGULATES]->(t:Molecule {kind: 'TF'})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
WITH m.id AS mirna, t.id AS tf, count(*) AS reports
WHERE reports >= $min_sources
RETURN mirna AS mirna, tf AS tf, 'miRNA' AS leader
UNION ALL
MATCH (m:Molecule {kind: 'miRNA'})<-[e:REGULATES]-(t:Molecule {kind: 'TF'})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
WITH m.id AS mirna, t.id AS tf, count(*) AS reports
WHERE reports >= $min_sources
RETURN mirna AS mirna, tf AS tf, 'TF' AS leader
