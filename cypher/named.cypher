// The molecule with exactly this current name.
// :param {name: "BCL11A"}
MATCH (m:Molecule {name: $name})
RETURN m.id AS id, m.name AS name
