// The mature miRNAs of every precursor.
MATCH (p:Precursor)-[:MATURES_TO]->(m:Molecule)
RETURN p.id AS precursor_id, p.name AS precursor, m.id AS id, m.name AS name
ORDER BY precursor_id, id
