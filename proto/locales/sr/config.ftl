config-env-syntax = .env:{ $line }: napišite ovaj red kao IME=vrednost, a vrednost sa razmacima stavite pod navodnike
config-no-home = lični folder nije poznat; postavite HOME ili KAOS_STATE_DIR
config-bad-span = "{ $value }" nije trajanje; napišite ga sa jedinicom, na primer "90s", "30m" ili "2h"
config-bad-size = "{ $value }" nije veličina; napišite je sa jedinicom, na primer "512M" ili "2G"
config-bad-share = "{ $value }" nije udeo; napišite ga kao procenat veći od 0, na primer "50%"
config-bad-money = "{ $value }" nije iznos u dolarima veći od 0, kao 10 ili 2.5
config-bad-hours = "{ $value }" nije deo dana, kao "22:00-07:00"
config-bad-remote = "{ $value }" nije ime udaljenog repozitorijuma
config-newer-format = { $file } je u formatu { $format }, koji čita samo noviji KAOS
