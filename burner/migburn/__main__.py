from migburn.cli import main

main()
