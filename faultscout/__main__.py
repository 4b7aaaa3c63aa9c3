from faultscout.cli.main import main

main()
