modules:
  http_2xx:
    prober: http
    timeout: 4s
    http:
      preferred_ip_protocol: ip4
      tls_config: {ca_file: "@root@/etc/ca.pem", server_name: shop.example.com}
