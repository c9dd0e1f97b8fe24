from migprobe.cli import main

main()
