from farmpipe.cli import main

main()
