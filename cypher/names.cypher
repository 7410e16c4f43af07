// The name and kind of every molecule.
MATCH (m:Molecule)
RETURN m.id AS id, m.name AS name, m.kind AS kind
