// The molecules of a set that no relationship touches.
// :param {ids: ["HGNC:7553", "HGNC:11998"]}
UNWIND $ids AS id
MATCH (m:Molecule {id: id})
WHERE NOT EXISTS { MATCH (m)--() }
RETURN m.id AS id
