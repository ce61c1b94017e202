process_names:
  - {name: "{{.Matches.script}}", cmdline: ['/opt/shop/(?P<script>[\w-]+)\.py']}
  - {name: "{{.Comm}}", comm: [nginx, postgres, redis-server, prometheus]}
