# One of three exporters is killed. Model-written.
alerts: [TargetDown]
exporters: [billing, storefront]
killed: [billing]
culprit: billing
decoy: storefront
