from ulna_bringup.cli import main

raise SystemExit(main())
