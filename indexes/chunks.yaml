# Passages, to quote.
version: "0.1.0"
index:
  name: chunks
  prefix: chunk
  storage_type: hash
  stopwords: []  # dropped in Python: RediSearch 2.10.5 crashes on some queries that hold its own
fields:
  # The same in every entity: what hops, filters and the read gate match.
  - {name: page_id, type: tag, attrs: {case_sensitive: true}}
  - {name: source, type: tag, attrs: {case_sensitive: true}}
  - {name: paths, type: tag, attrs: {case_sensitive: true}}
  - {name: tags, type: tag, attrs: {case_sensitive: true}}
  - {name: readers, type: tag, attrs: {case_sensitive: true}}
  - {name: conditions, type: tag, attrs: {case_sensitive: true}}

  # code, reference or changelog. A guide has none.
  - {name: kind, type: tag, attrs: {case_sensitive: true}}
  # What a passage of source code defines.
  - {name: symbols, type: tag, attrs: {case_sensitive: true}}
  # On the first chunk under a heading that names one thing, such as an option.
  - {name: names, type: tag, attrs: {case_sensitive: true}}

  # X_words holds the stems of the field X, which stays verbatim.
  - {name: place_words, type: text, attrs: {no_stem: true, weight: 1}}
  - {name: title_words, type: text, attrs: {no_stem: true, weight: 2}}
  - {name: heading_words, type: text, attrs: {no_stem: true, weight: 2}}
  - {name: text_words, type: text, attrs: {no_stem: true, weight: 1}}
  # The digest of the text that the vector was made from, so that no text is embedded twice.
  - {name: embedded, type: tag, attrs: {case_sensitive: true}}
  # Stored as vector_N, where N is a generation. The embedding model decides the real dims.
  - {name: vector, type: vector, attrs: {algorithm: flat, dims: 384, datatype: float16, distance_metric: cosine}}
