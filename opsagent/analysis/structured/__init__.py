"""A structured query: from a name, a subject and an operation to PromQL."""
