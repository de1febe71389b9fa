from extract.serve.command import main

raise SystemExit(main())
