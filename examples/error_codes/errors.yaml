# Error codes, each tied to the page that explains it. The first tag field is the id.
version: "0.1.0"
index:
  name: errors
  prefix: error
fields:
  - {name: code, type: tag}
  - {name: page_id, type: tag}
  - {name: severity, type: tag}
  - {name: status, type: numeric}
  - {name: message, type: text}
  - {name: vector, type: vector, attrs: {algorithm: flat, dims: 384, datatype: float16, distance_metric: cosine}}
