// The loaded sources.
MATCH (r:Release)
RETURN r.source AS source, r.release AS release, r.edges AS edges
ORDER BY source
