agent-letter-blank = tekst je prazan
agent-mailbox-full = jedno pokretanje sme da ostavi najviše { $letters } pitanja i taskova, ukupno do { $mib } MiB
agent-no-such-proposal = nijedan task nije predložen kao { $name }; dodajte task pre onih koji od njega zavise
agent-mailbox-unreadable = u sandučetu agenta možda stoji pitanje, ali ono ne može da se pročita: { $cause }

agent-ended = agent: { $how }
agent-interrupted = rad je prekinut
agent-gave-up = agent je odustao: { $detail }
agent-unknown = u podešavanjima nema agenta po imenu { $agent }
agent-no-start = agent { $agent } se ne pokreće: { $detail }
agent-no-start-remedy = pokrenite { $program } ručno da vidite zašto; možda ga treba ažurirati
agent-missing = program { $program } nije pronađen
agent-missing-remedy = instalirajte { $program } u PATH demona, ili navedite njegovu putanju kao command pod [agents.{ $agent }] u kaos.toml
agent-not-logged-in = agent { $agent } nije prijavljen: { $detail }
agent-log-in = prijavite se komandom: { $login }
agent-key-not-passed = promenljiva { $variable } je postavljena, ali ključ stiže do agenta samo kroz pass_env; da biste plaćali njime, dodajte pass_env = ["{ $variable }"] pod [agents.{ $agent }] u kaos.toml, ili se prijavite komandom: { $login }
agent-key-refused = prosleđena mu je promenljiva { $variable }; stavite ispravnu vrednost u okruženje demona i ponovo ga pokrenite
agent-unpaid = nalog agenta { $agent } ne može da plati: { $detail }
agent-unpaid-remedy = dopunite kredit ili podignite ograničenje kod provajdera
agent-unknown-model = agent { $agent } ne može da koristi svoj model: { $detail }
agent-unknown-model-remedy = ispravite model u ulozi, ili pod [agents.{ $agent }], u kaos.toml
agent-unknown-task-model = Model iz taska ne može da se koristi: { $detail }

agent-denial-allow = da biste to dozvolili, dodajte allow = [{ $entry }] pod [agents.{ $agent }] u kaos.toml
agent-denial-writable = da biste to dozvolili, dodajte `writable = [{ $entry }]` u kaos.toml
agent-denial-checkout = to je vaša radna kopija; agent mora da radi u sopstvenom klonu
agent-denial-sensitive = Claude Code dozvoljava izmenu ovog fajla samo uz odobrenje čoveka; kaosctl attach --take-over otvara task u terminalu
agent-denial-write = izolacija je odbila upis: da biste ga dozvolili, dodajte `{ $line }` u kaos.toml

agent-began = model { $model }
agent-more-lines = … još { $count ->
        [one] { $count } red
        [few] { $count } reda
       *[other] { $count } redova
    }
agent-retrying = API je odgovorio { $error }; sledi novi pokušaj
agent-retrying-unanswered = API nije odgovorio; sledi novi pokušaj
agent-spent = ${ $usd }, tokeni: { $input } ulaznih, { $output } izlaznih
agent-tokens-so-far = tokeni u ovom razgovoru: { $input } ulaznih, { $output } izlaznih
agent-in-terminal = Agent je radio u terminalu.

agent-topic = agent { $agent }
agent-found = program { $program } postoji
agent-ready = program { $program } postoji i prijavljen je
agent-ready-with-key = program { $program } postoji, a plaća se API ključem
agent-relies-on = program { $program } postoji; nema sopstvenu prijavu, već se oslanja na { $variables }
agent-logged-out = program { $program } nije prijavljen
