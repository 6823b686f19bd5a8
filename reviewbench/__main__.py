from reviewbench.cli.main import main

main()
