from opsagent.cli.main import main

main()
