# A service's log fills with one error. Model-written.
alerts: [HighErrorRate]
logs:
  - {file: shop.log, line: "ERROR timeout calling tax-service for order #", per_second: 10}
culprit: tax.service
