// The regulations whose two ends both stand out most in one subtype of a published study.
// :param {study: "brca", subtype: 1, limit: 30}
MATCH (s:Subtype {study: $study, number: $subtype})<-[x:EXPRESSED_IN]-(m:Molecule)
MATCH (m)-[:REGULATES]->(n:Molecule)-[y:EXPRESSED_IN]->(s)
WHERE m.id <> n.id
WITH m, n, max(abs(coalesce(x.z * y.z, 0.0))) AS change
ORDER BY change DESC, m.name, n.name LIMIT $limit
MATCH (m)-[e:REGULATES]->(n)
RETURN m, e, n
