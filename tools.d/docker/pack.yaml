description: Docker containers' states, resource use and logs.
programs: [docker]
probe: {tool: docker_containers}
