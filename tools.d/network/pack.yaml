description: DNS lookups, TCP ports, HTTP timing and certificate expiry.
programs: [curl]
probe: {tool: net_dns, params: {domain: localhost}}
settings:
  deny:
    description: Address ranges that are never connected to, with commas between them
    # Link-local addresses, and the others at which clouds hand out credentials.
    default: "169.254.0.0/16, fe80::/10, fd00:ec2::254, 100.100.100.200"
  ca_file: {description: "Certificates to trust in place of the system's", default: ""}
  resolver: {description: "A DNS server for net_dns to ask, as ADDRESS or ADDRESS#PORT", default: ""}
