from glassgram.cli.main import main

main()
