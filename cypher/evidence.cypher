// Every source and publication for an edge from one molecule to another. An interaction is stored
// once, at its smaller id, so swap the two to see all that joins them.
// :param {first: "MIMAT0000076", second: "HGNC:9588", unfiltered: true, sources: [], evidence: []}
MATCH (a:Molecule {id: $first})-[e:REGULATES]->(b:Molecule {id: $second})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.name AS regulator, b.name AS target, true AS directed,
       e.source AS source, e.release AS release, e.evidence AS evidence, e.sign AS sign,
       e.score AS score, e.methods AS methods, e.pmids AS pmids
UNION ALL
MATCH (a:Molecule {id: $first})-[e:INTERACTS_WITH]->(b:Molecule {id: $second})
WHERE $unfiltered OR (e.source IN $sources AND e.evidence IN $evidence)
RETURN a.name AS regulator, b.name AS target, false AS directed,
       e.source AS source, e.release AS release, e.evidence AS evidence, e.sign AS sign,
       e.score AS score, e.methods AS methods, e.pmids AS pmids
