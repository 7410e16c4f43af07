// Every molecule with all the names that it is known by.
MATCH (m:Molecule)
RETURN m.id AS id, m.name AS name, m.kind AS kind,
       m.previous AS previous, m.aliases AS aliases, m.xrefs AS xrefs
