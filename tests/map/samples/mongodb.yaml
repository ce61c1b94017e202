# Written from its documented names.
targets:
  - labels: {job: mongodb-exporter, instance: "db-8:9216"}
    series: |
      mongodb_up 1
      mongodb_version_info{mongodb="7.0.5"} 1
      mongodb_ss_uptime 86400
      mongodb_ss_connections{conn_type="current"} 950
      mongodb_ss_connections{conn_type="available"} 50
      mongodb_ss_connections{conn_type="totalCreated"} 90000
      mongodb_ss_mem_resident 100
      mongodb_ss_opcounters{legacy_op_type="query"} 0 +30
      mongodb_ss_opcounters{legacy_op_type="insert"} 0 +5
      mongodb_ss_opLatencies_latency{op_type="reads"} 0 +60000
      mongodb_ss_opLatencies_ops{op_type="reads"} 0 +30
      mongodb_ss_globalLock_currentQueue{count_type="total"} 0
      mongodb_rs_members_optimeDate{member_idx="a:27017",member_state="PRIMARY"} 1700000030000
      mongodb_rs_members_optimeDate{member_idx="b:27017",member_state="SECONDARY"} 1700000000000
      mongodb_rs_members_health{member_idx="a:27017",member_state="PRIMARY"} 1
      mongodb_rs_members_health{member_idx="b:27017",member_state="SECONDARY"} 1
      mongodb_rs_members_health{member_idx="c:27017",member_state="(not reachable/healthy)"} 0
things:
  mongodb:
    {up: 1, version: 7.0.5, started: 86400, connections: [950, 1000], memory: 104857600, operations: 35,
     operation time: 0.002, blocked sessions: 0, lag: 30, members down: 1}
trouble: {mongodb: [connections, members down]}
