from redisnav.cli import main

main()
