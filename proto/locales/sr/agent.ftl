agent-letter-blank = tekst je prazan
agent-mailbox-full = jedno pokretanje sme da ostavi najviše { $letters } pitanja i taskova, ukupno do { $mib } MiB
agent-no-such-proposal = nijedan task nije predložen kao { $name }; dodajte task pre onih koji od njega zavise
