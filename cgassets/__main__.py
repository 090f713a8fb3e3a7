from cgassets.cli import main

main()
