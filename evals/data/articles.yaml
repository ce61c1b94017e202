# The openings that the stand-in for Wikipedia serves. Model-written for this evaluation; none is Wikipedia's text.
- title: Kokoro
  also: [夏目漱石]
  text: Kokoro is a novel by the Japanese writer Natsume Soseki, published in 1914. It follows a student and an older man whom he calls Sensei. It first ran as a newspaper serial.
- title: Frankenstein
  text: Frankenstein is a novel by Mary Shelley, published in 1818. It tells of a scientist who builds a living creature and abandons it.
- title: Moby-Dick
  text: Moby-Dick is a novel by Herman Melville, published in 1851. A sailor recounts his captain's hunt for a white whale.
- title: Linux kernel
  text: The Linux kernel is a free operating system kernel that Linus Torvalds first released in 1991. Most servers run it, and so does Android.
- title: Unix
  text: Unix is a family of operating systems whose development began at Bell Labs in 1969. Ken Thompson and Dennis Ritchie led the work.
- title: Git
  text: Git is a distributed version control system, first released in 2005. It was written to manage the source of the Linux kernel.
- title: Python (programming language)
  text: Python is a programming language designed by Guido van Rossum and first released in 1991. It marks blocks by indentation.
- title: Kubernetes
  also: [k8s]
  text: Kubernetes is a system for running containers across many machines, which Google announced in 2014. The Cloud Native Computing Foundation maintains it.
- title: Prometheus (software)
  text: Prometheus is a monitoring system and time series database, begun at SoundCloud in 2012. It collects metrics over HTTP, and is queried in PromQL.
- title: Redis
  text: Redis is an in-memory data store that Salvatore Sanfilippo first released in 2009. It often serves as a cache or a message broker.
- title: Nginx
  text: Nginx is a web server and reverse proxy that Igor Sysoev first released in 2004. It handles connections in an event loop.
- title: Eiffel Tower
  also: [埃菲尔铁塔]
  text: The Eiffel Tower is an iron tower in Paris, completed in 1889. It stands 330 metres tall.
- title: Mount Everest
  also: [珠穆朗玛峰]
  text: Mount Everest is the highest mountain above sea level, at 8,849 metres. It lies on the border of Nepal and China.
- title: Mount Fuji
  also: [富士山]
  text: Mount Fuji is a volcano and the highest mountain in Japan, at 3,776 metres. It last erupted in 1707.
