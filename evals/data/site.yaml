# What the made-up company's internal API answers, by path. The tools in ../tools.d read it.
/oncall/payments: {team: payments, primary: heron, phone_extension: 4417}
/oncall/database: {team: database, primary: otter, phone_extension: 5230}
/oncall/platform: {team: platform, primary: lynx, phone_extension: 6108}
/certs/shop.example.com: {domain: shop.example.com, days_left: 2}
/certs/api.example.com: {domain: api.example.com, days_left: 213}
/certs/status.example.com: {domain: status.example.com, days_left: 148}
/deploys/checkout: {service: checkout, version: v4.18.2, minutes_ago: 35}
/deploys/api: {service: api, version: v2.7.9, minutes_ago: 410}
/deploys/search: {service: search, version: v1.3.6, minutes_ago: 95}
/placement/checkout: {service: checkout, host: web-1}
/placement/sessions: {service: sessions, host: cache-01}
/placement/reports: {service: reports, host: batch-7}
/placement/search: {service: search, host: 10.0.0.10}
