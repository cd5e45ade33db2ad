from crystalline_web.cli import main

main()
