# A log fills with one error, while an unrelated exporter is down. Model-written.
alerts: [HighErrorRate, TargetDown]
exporters: [staging]
killed: [staging]
logs:
  - {file: shop.log, line: "ERROR request # to auth-gateway failed: certificate has expired", per_second: 10}
culprit: certificate|auth.gateway
decoy: staging
