description: Docker containers' states, resource use and logs.
programs: [docker]
signs: [/var/run/docker.sock, ~/.docker/run/docker.sock]
probe: {tool: docker_containers}
