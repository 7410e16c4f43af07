// What answers to these words, which are in capitals, and in which role:
// 0 as its name, 1 as an accession, 2 as a former name, 3 as an alias.
// :param {words: ["BCL11A", "HGNC:9588", "MYCA", "TP53B", "7157", "HSA-MIR-21"]}
MATCH (m:Molecule) WHERE toUpper(m.name) IN $words OR m.id IN $words
RETURN m.id AS id, m.name AS name, m.kind AS kind,
       CASE WHEN m.id IN $words THEN m.id ELSE m.name END AS word,
       CASE WHEN m.id IN $words THEN 1 ELSE 0 END AS role
UNION ALL
MATCH (m:Molecule) UNWIND m.xrefs AS word WITH m, word WHERE toUpper(word) IN $words
RETURN m.id AS id, m.name AS name, m.kind AS kind, word AS word, 1 AS role
UNION ALL
MATCH (m:Molecule) UNWIND m.previous AS word WITH m, word WHERE toUpper(word) IN $words
RETURN m.id AS id, m.name AS name, m.kind AS kind, word AS word, 2 AS role
UNION ALL
MATCH (m:Molecule) UNWIND m.aliases AS word WITH m, word WHERE toUpper(word) IN $words
RETURN m.id AS id, m.name AS name, m.kind AS kind, word AS word, 3 AS role
UNION ALL
MATCH (p:Precursor) WHERE toUpper(p.name) IN $words OR p.id IN $words
RETURN p.id AS id, p.name AS name, 'precursor' AS kind,
       CASE WHEN p.id IN $words THEN p.id ELSE p.name END AS word,
       CASE WHEN p.id IN $words THEN 1 ELSE 0 END AS role
UNION ALL
MATCH (p:Precursor) UNWIND p.aliases AS word WITH p, word WHERE toUpper(word) IN $words
RETURN p.id AS id, p.name AS name, 'precursor' AS kind, word AS word, 2 AS role
