// Every gene set with its members.
MATCH (m:Molecule)-[:MEMBER_OF]->(p:Pathway)
RETURN p.accession AS pathway, p.name AS pathway_name, p.source AS source,
       collect(m.id) AS molecule
