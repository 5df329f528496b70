from byname.cli import main

main()
