name: redis_keys
description: Which keys take Redis's memory; the largest key prefixes, from a sample.
examples:
  - {ask: "which keys take the memory in redis?"}
  - {ask: "what is filling up redis?"}
  - {ask: "biggest redis keys"}
  - {ask: "redis 哪些 key 占内存最多"}
python: redis:keys
readings:
  - {each: largest, kind: prefix, value: estimated_bytes, quantity: estimated_memory}
  - {<<: &server {subject: redis, kind: service}, value: keys}
  - {<<: *server, value: sampled, quantity: keys_sampled}
  - {<<: *server, value: unexplained_bytes, quantity: memory_outside_the_estimate, optional: true}
