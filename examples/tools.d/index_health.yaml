# An HTTP API. Values are encoded, and cannot change the host. For a token, add
#   headers: {Authorization: "Bearer ${ELASTIC_TOKEN}"}
name: index_health
description: Health and shard counts of an Elasticsearch index.
params:
  index: {type: string, description: Index name, pattern: '[\w.-]+'}
examples:
  - {ask: "Is the orders index healthy?", params: {index: orders}}
  - {ask: "any unassigned shards in logs-2024?", params: {index: logs-2024}}
  - {ask: "products 索引的状态怎么样？", params: {index: products}}
http:
  url: "http://localhost:9200/_cluster/health/{{ index }}"
  query: {level: indices}
  select: "indices.{{ index }}"
timeout: 10
