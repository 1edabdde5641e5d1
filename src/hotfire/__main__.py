from hotfire.cli.main import main

main()
