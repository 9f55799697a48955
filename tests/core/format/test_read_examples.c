/* Small files as people save them, each with the table or the message that it must give. */
#include "format/reading.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const example grammar[] = {
    {"a,b\n1,x\n2,y\n", "a int64, b text\n1|x\n2|y"},
    {"a,b\r\n1,x\r2,y\n3,z", "a int64, b text\n1|x\n2|y\n3|z"},
    {"a,b\r\n,x\r\n\"\",y\r\nq,z\r\n", "a text, b text\nNULL|x\n|y\nq|z"},
    {"a,b\n1,\"x,\"\"y\"\"\r\nz\"\n2,\"\"\n3,\n", "a int64, b text\n1|x,\"y\"\r\nz\n2|\n3|NULL"},
    {"part,n\n3\" nail,1\n12\" rule,2\n", "part text, n int64\n3\" nail|1\n12\" rule|2"},
    {"who,n\n\"Big\" Jim,1\n\"Ann\" ,2\n\"Bo\",3\n", "who text, n int64\n\"Big\" Jim|1\nAnn|2\nBo|3"},
    {"a,b\n\"x\",1\n\"p,q\"r,2\n", "error: in, line 3: text follows the closing quote"},
    {"a,b\n1,2\n3,\"open\nand cut", "error: in, line 3: a quote opens here and is never closed"},
    {"a,b,c\n1,2,3\n4\n\n,,\n   \n5,6,\n7,8,9,,\n", "a int64, b int64, c int64\n1|2|3\n4|NULL|NULL\n5|6|NULL\n7|8|9"},
    {"a,b\n1,\"x\ny\"\n2,3,4\n", "error: in, line 4: the row has 3 fields where the table has 2"},
    {"a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n", "a int64, b int64\n1|2\n6|7", "on_error=skip", "skipped in, line 3"},
    {"a,b\n0,w\n1,\"x,x\n2,y\n3,y\n4,\"z\"\n5,w\n", "a int64, b text\n0|w\n2|y\n3|y\n4|z\n5|w",
     "on_error=skip&delimiter=,", "skipped in, line 3"},
    {"a,b\r\n1,\"x,\r\n2,\"y,\r\n3,\"z\"\r\n", "a int64, b text\n3|z", "on_error=skip&delimiter=,",
     "skipped in, line 3"},
    {"a,b,c\n1,\"one\ntwo\nsaid \"hi\" ok\",x\n2,y,z\n", "a int64, b text, c text\n2|y|z", "on_error=skip",
     "skipped in, line 2"},
    {"n\n5\n\n8\n\n", "n int64\n5\nNULL\n8\nNULL"},
    {"n\r\n5\r\n\r\n8\r\n", "n int64\n5\nNULL\n8"},
    {",t,t,t_2,column_1\n1,2,3,4,5\n", "column_2 int64, t int64, t_3 int64, t_2 int64, column_1 int64\n1|2|3|4|5"},
    {" a ,\"b \"\"c\"\"\"\n 1 , x\n2,y\n", "a int64, b \"c\" text\n1| x\n2|y"},
    {"a,b\n", "a null, b null"},
    {"a,b", "a null, b null"},
    {"", ""},
    {"\n\n", ""},
    {"a,\"b\n\nc\r\n", "line text\na,\"b\n\nc", "format=lines"},
    {"1\n2\n3", "line text\n2\n3", "format=lines&skip=1"},
};

static const example dialects[] = {
    {"a, b, c\n1, x,\"y, z\"\n", "a int64, b text, c text\n1|x|y, z"},
    {"a,b\n'x',1\n'y',2\n'z',3\n", "a text, b int64\n'x'|1\n'y'|2\n'z'|3"},
    {"a;b\n1,5;x\n2;y\n", "a decimal(15,1), b text\n1.5|x\n2.0|y"},
    {"a\tb\nx,y\t1\np,q\t2\n", "a text, b int64\nx,y|1\np,q|2"},
    {"a|b\n1|2\n", "a int64, b int64\n1|2"},
    {"id,tags\n1,a;b;c\n2,d;e;f\n", "id int64, tags text\n1|a;b;c\n2|d;e;f"},
    {"Name;Preis, netto\nA;1,5\nB;2,5\n", "Name text, Preis, netto decimal(15,1)\nA|1.5\nB|2.5"},
    {"1,5;2,5\n3,5;4,5\n", "column_1 decimal(15,1), column_2 decimal(15,1)\n1.5|2.5\n3.5|4.5", NULL, "header option"},
    {"price\n1,5\n2,25\n", "price decimal(15,2)\n1.50\n2.25"},
    {"name\nSmith, John\nDoe, Jane\n", "error: line 2: the row has 2 fields"},
    {"name\nSmith, John\n", "name text\nSmith, John", "delimiter="},
    {"note\nthis; that\nother\n", "note text\nthis; that\nother"},
    {"sep=:\r\na:b\r\n1:2\r\n", "a int64, b int64\n1|2"},
    {"a b\n1 2\n", "a int64, b int64\n1|2", "delimiter= "},
    {"a, b, c\n1, \"x, y\", z\n2, , w\n", "a int64, b text, c text\n1|x, y|z\n2|NULL|w"},
    {"'a','b'\n'x,y',1\n'it''s',2\n", "a text, b int64\nx,y|1\nit's|2"},
    {"era,n\n'90s,1\n'80s,2\n", "era text, n int64\n'90s|1\n'80s|2"},
    {"t\tn\n\"Open\t1\nplain\t2\n\"Also\" this\t3\n", "t text, n int64\n\"Open|1\nplain|2\n\"Also\" this|3"},
    {"a,b\n\"x,1\n", "a text, b int64\n\"x|1", "quote="},
    {"[id],[name]\n1,x\n", "[id] int64, [name] text\n1|x"},
    {"PAR1,ORC\n1,2\n", "PAR1 int64, ORC int64\n1|2"},
    {"a\n", "error: delimiter must be one ASCII character", "delimiter=::"},
};

static const example headers[] = {
    {"Sales report\n\na,b\nx,y\n", "a text, b text\nx|y"},
    {"Sales report\na,b\nx,1\ny,2\n", "a text, b int64\nx|1\ny|2"},
    {"Export\na;b\nx;y\nz;w\n", "Export text\na;b\nx;y\nz;w", NULL, "if its first line is a title, pass skip"},
    {"Export\na;b\nx;y\nz;w\n", "a text, b text\nx|y\nz|w", "skip=1"},
    {"tags\na;b\nx\nz;w\n", "tags text\na;b\nx\nz;w"},
    {"Sales;;\n;;\na;b;c\nx;y;z\n", "a text, b text, c text\nx|y|z"},
    {"Sales,\n,\na,b\nx,1\n", "a text, b int64\nx|1"},
    {"From,here,\nTo,there,\n,,\na,b,c\n1,2,3\n", "a int64, b int64, c int64\n1|2|3"},
    {"Group,,Values,\na,b,c,d\nx,y,1,2\n", "a text, b text, c int64, d int64\nx|y|1|2"},
    {"# made: today, at noon\n# by me\na,b\nx,y\n#later\np,q\n", "a text, b text\nx|y\np|q"},
    {"#id,name\n1,x\n", "#id int64, name text\n1|x"},
    {"# note\n# x,y\n1,2\n3,4\n", "# x int64, y int64\n1|2\n3|4"},
    {"tag,n\n#a,1\n#b\n", "tag text, n int64\n#a|1\n#b|NULL"},
    {"```csv\na,b\n1,2\n```\n", "a int64, b int64\n1|2"},
    {"a,b\n1,2,3\n4,5,6\n", "error: line 2: the row has 3 fields"},
    {"a,,c\nx,y,z\np,q,r\n", "a text, column_2 text, c text\nx|y|z\np|q|r"},
    {"x,1,NA\ny,2,3\n", "column_1 text, column_2 int64, column_3 int64\nx|1|NULL\ny|2|3", NULL, "header option"},
    {"land,2019,2020\nx,5,6\n", "land text, 2019 int64, 2020 int64\nx|5|6"},
    {",0,1\n0,5,6\n", "column_1 int64, 0 int64, 1 int64\n0|5|6"},
    {"1,2\n3,4\n", "1 int64, 2 int64\n3|4", "header=true"},
    {"a,b\nc,d\n", "column_1 text, column_2 text\na|b\nc|d", "header=false"},
    {"junk,1\r\nmore,2\r\na,b\r\n1,2\r\n", "a int64, b int64\n1|2", "skip=2"},
    {"a,b\n1,2\n", "", "skip=9"},
};

static const example numbers[] = {
    {"a\n1\n2\nsoon\n3\n", "a text\n1\n2\nsoon\n3", NULL, "line 4: column \"a\" is text, though mostly numbers"},
    {"a\n1\n2\n03\n4\n", "a text\n1\n2\n03\n4"},
    {"a,b,c\n007,0,-0.5\n8,-12,.25\n", "a text, b int64, c decimal(15,2)\n007|0|-0.50\n8|-12|0.25"},
    {"a,b\n1.5,1\n01.5,-01\n", "a text, b text\n1.5|1\n01.5|-01"},
    {"a,b\n1,9223372036854775807\n9223372036854775808,-9223372036854775808\n",
     "a text, b int64\n1|9223372036854775807\n9223372036854775808|-9223372036854775808"},
    {"a\n0.5\n9007199254740993\n", "a decimal(18,1)\n0.5\n9007199254740993.0"},
    {"a,b\n5e-1,5e-1\n9007199254740993,9007199254740992\n",
     "a text, b float64\n5e-1|0.5\n9007199254740993|9007199254740992.0"},
    {"a,b,c\n1,Nan,1\nNaN,Inf,1e999\n-inf,nan,2\n",
     "a float64, b text, c text\n1.0|Nan|1\nNaN|Inf|1e999\n-Infinity|nan|2"},
    {"a,b,c\n+5,+4930123456,1e3\n\u22127,+4930654321,2E-2\n",
     "a int64, b text, c float64\n5|+4930123456|1000.0\n-7|+4930654321|0.02"},
    {"a,b\n1,NA\nNA,x\n", "a int64, b text\n1|NA\nNULL|x"},
    {"a,b\n1,NA\n NA,-9\n-9,x\n", "a int64, b text\n1|NULL\nNULL|NULL\nNULL|x", "null_values=NA&null_values=-9"},
    {"\"a\",\"b\"\n\"1\",\"\"\n\"\",\"\"\n", "a int64, b text\n1|\nNULL|"},
    {"a,b\nTRUE,true\nfalse,1\nFalse,\n", "a bool, b text\ntrue|true\nfalse|1\nfalse|NULL"},
    {"a,b\n\"1,234.5\",\"1,234,567\"\n12,1\n", "a decimal(15,1), b int64\n1234.5|1234567\n12.0|1"},
    {"a;b;c\n1.234,5;1\u00a0234;1 234,5\n2;3;4\n",
     "a decimal(15,1), b int64, c decimal(15,1)\n1234.5|1234|1234.5\n2.0|3|4.0"},
    {"a;b\n1,5;1.234\n2,5;17\n", "a decimal(15,1), b int64\n1.5|1234\n2.5|17"},
    {"a;b\n1,5;1.234\n2,5;17\n", "a decimal(15,1), b int64\n1.5|1234\n2.5|17", "decimal=,"},
    {"a;b\n1,5;1.234\n2,5;1.234.567\n", "a decimal(15,1), b int64\n1.5|1234\n2.5|1234567"},
    {"a,b\nx,1.250\ny,\"1,5\"\n", "a text, b text\nx|1.250\ny|1,5", NULL, "points for decimals or for thousands"},
    {"a,b\nx,1.250\ny,\"1,5\"\n", "error: pass decimal", "types.b=float64"},
    {"a;b\nx;1,250\ny;1.5\n", "a text, b text\nx|1,250\ny|1.5", NULL, "commas for decimals or for thousands"},
    {"a,b\nx,\"1,250\"\ny,1.5\n", "a text, b decimal(15,1)\nx|1250.0\ny|1.5"},
    {"a,b\n1.5,\"1,234\"\n", "a decimal(15,1), b int64\n1.5|1234"},
    {"a,b\n\"1,5\",1.234\n", "a text, b decimal(15,3)\n1,5|1.234", NULL,
     "line 2: with values such as \"1,5\", column \"a\" could hold lists"},
    {"a,b\n\"1,5\",x\n", "a decimal(15,1), b text\n1.5|x", "decimal=,"},
    {"a\tb\n\"1,2\"\tx\n", "a text, b text\n1,2|x", NULL, "decimal comma"},
    {"\"a\";\"b\"\n\"1,5\";\"x\"\n", "a decimal(15,1), b text\n1.5|x"},
    {"a\n0.5\n12345678901234567.89\n", "a float64\n0.5\n1.2345678901234568e+16", NULL,
     "line 3: column \"a\": \"12345678901234567.89\" loses digits"},
    {"a\n0.5\n1e-400\n", "a float64\n0.5\n0.0", NULL, "\"1e-400\" loses digits"},
    {"a\n1.000000000000000001\n", "a decimal(38,18)\n1.000000000000000001"},
    {"a\n1.00000000000000000000000000000000000001\n", "a float64\n1.0", NULL, "loses digits"},
    {"a,b\n0.5,0.5\n0.123456789012345,0.1234567890123456\n",
     "a decimal(15,15), b float64\n0.500000000000000|0.5\n0.123456789012345|0.1234567890123456"},
    {"a,b\n-0.00,5.\n9999999999999.99,6\n", "a decimal(15,2), b decimal(15,0)\n0.00|5\n9999999999999.99|6"},
    {"a\n1.5\n99999999999999999999\n", "a text\n1.5\n99999999999999999999"},
    {"a\n1e-400\n", "a float64\n0.0", "types.a=float64"},
    {"a\n1e-400\n", "error: cannot read \"1e-400\" as int64", "types.a=int64"},
    {"a\n1e-400\n007\n", "a text\n1e-400\n007"},
    {"a\n0.10000000000000001\n1.000000000000000056e-01\n0.100000000000000000000\n0e-400\n",
     "a float64\n0.1\n0.1\n0.1\n0.0"},
    {"a;b\nx;1,234\n", "a text, b text\nx|1,234", NULL, "pass decimal"},
    {"a;b\nx;1,234\n", "a text, b decimal(15,3)\nx|1.234", "decimal=,"},
    {"a;b\nx;1,234\n", "a text, b int64\nx|1234", "decimal=."},
    {"a;b\nx;1.200\ny;950\n", "a text, b text\nx|1.200\ny|950", NULL, "pass decimal"},
    {"a;b\n0.5;1.200\n", "a decimal(15,1), b decimal(15,3)\n0.5|1.200"},
    {"a;b\nx;1.250\ny;1,5\n", "a text, b decimal(15,1)\nx|1250.0\ny|1.5"},
    {"a;b\n1.5;1\n1,5;2\n", "a text, b int64\n1.5|1\n1,5|2", NULL, "another decimal mark"},
    {"ip,phone\n192.168.100.200,555 123 456\n", "ip text, phone text\n192.168.100.200|555 123 456"},
    {"a,b\n1.5,+-1\n1.5.5,--1\n", "a text, b text\n1.5|+-1\n1.5.5|--1"},
};

static const example dates[] = {
    {"d,t\n2026-01-31,2026-01-31\n1999-12-01,2026-01-31T08:00:00+05:30\n",
     "d date, t timestamp\n2026-01-31|2026-01-31 00:00:00\n1999-12-01|2026-01-31 02:30:00"},
    {"a,b,c\n01/02/2024,1/2/2024,2024/01/02\n31/01/2024,1/31/2024,2024/1/31\n",
     "a date, b date, c date\n2024-02-01|2024-01-02|2024-01-02\n2024-01-31|2024-01-31|2024-01-31"},
    {"a;b;c\n31.01.2024 8:05;1 Jan 2024;March 5, 2024 12:30 AM\n01.02.2024;31-DEC-2024;Sept 5, 2024 1:00:01 pm\n",
     "a timestamp, b date, c timestamp\n2024-01-31 08:05:00|2024-01-01|2024-03-05 00:30:00\n"
     "2024-02-01 00:00:00|2024-12-31|2024-09-05 13:00:01"},
    {"d\n01/02/2024\n03/04/2024\n", "d text\n01/02/2024\n03/04/2024", NULL, "date_format"},
    {"d\n01/02/2024\n", "d date\n2024-01-02", "date_format=%m/%d/%Y"},
    {"d\n01/02/2024\n", "error: day-first or month-first", "types.d=date"},
    {"d,n\n20240131,20240131\n20240201,7\n", "d date, n int64\n2024-01-31|20240131\n2024-02-01|7",
     "date_format=%Y%m%d"},
    {"a,b,c,d\n13/01/2024,2024-02-30,1.2.10,2024-01-01 00:00:00.1234567891\n01/13/2024,2024-02-01,1.2.11,\n",
     "a text, b text, c text, d text\n13/01/2024|2024-02-30|1.2.10|2024-01-01 00:00:00.1234567891\n"
     "01/13/2024|2024-02-01|1.2.11|NULL",
     NULL, "day and month the other way round"},
    {"a,b,c,d\n12/30/24,31.12.68,5-Jan-69,15/01/25\n9/3/24,01.02.99,31-DEC-24,31/1/99\n",
     "a date, b date, c date, d "
     "date\n2024-12-30|2068-12-31|1969-01-05|2025-01-15\n2024-09-03|1999-02-01|2024-12-31|1999-01-31"},
    {"d\n24-01-31\n24-02-15\n", "d text\n24-01-31\n24-02-15", NULL, "%y for one of two"},
    {"d\n24/01/31\n24/02/05\n", "d text\n24/01/31\n24/02/05", NULL, "more than one order"},
    {"d\n20-11-45\n30-10-62\n", "d text\n20-11-45\n30-10-62", NULL, "date_format"},
    {"d\n24/02/13\n25/01/14\n", "d text\n24/02/13\n25/01/14", NULL, "%y/%m/%d"},
    {"d\n1/2/24\n", "d text\n1/2/24", NULL, "%m/%d/%y"},
    {"d\n01/02/24\n", "d text\n01/02/24", "date_format=%d/%m/%Y", "%y for one of two"},
    {"d\n01/02/2024\n", "d text\n01/02/2024", "date_format=%d/%m/%y", "%Y for a year of four"},
    {"d\n24-01-31\n", "d date\n2024-01-31", "date_format=%y-%m-%d"},
    {"d\n17/03/25\n", "error: cannot read \"17/03/25\" as date", "date_format=%d/%m/%Y&types.d=date"},
    {"t;u\n1/31/2025, 9:05:00\u202fPM;31\u00a0Jan\u00a02025 9:05\u00a0p.m.\n",
     "t timestamp, u timestamp\n2025-01-31 21:05:00|2025-01-31 21:05:00"},
    {"t\n9:05\u202fPM\n", "t timestamp\n1900-01-01 21:05:00", "date_format=%I:%M %p"},
    {"t,u\n2026-01-31,1/31/2026 8:05:00.000000001 pm\n2026-01-31T08:00:00.1234567+01:00,1/2/2026\n",
     "t timestamp_ns, u timestamp_ns\n2026-01-31 00:00:00|2026-01-31 20:05:00.000000001\n"
     "2026-01-31 07:00:00.1234567|2026-01-02 00:00:00"},
    {"t,u\n2026-01-31 08:00:00.123456000,1677-09-21 00:12:43.145224192\n,2262-04-11 23:47:16.854775807\n",
     "t timestamp, u timestamp_ns\n2026-01-31 08:00:00.123456|1677-09-21 00:12:43.145224192\n"
     "NULL|2262-04-11 23:47:16.854775807"},
    {"t\n2026-01-31\n9999-12-31\n2026-01-31 08:00:00.123456789\n",
     "t text\n2026-01-31\n9999-12-31\n2026-01-31 08:00:00.123456789", NULL, "has nanoseconds, and also times outside"},
    {"t\n9999-12-31\n2026-01-31 08:00:00.123456789\n", "t timestamp\n9999-12-31 00:00:00\n2026-01-31 08:00:00.123456",
     "types.t=timestamp"},
    {"t\n9999-12-31\n", "error: in, line 2: column \"t\": cannot read \"9999-12-31\" as timestamp_ns",
     "types.t=timestamp_ns"},
    {"a,b,c,d,e\n08:05:00,8:05 pm,12:30,08:05:00,2026-01-31\n23:59:59.25,9:05:01,13:45,25:00:00,08:05:00\n",
     "a time, b time, c text, d text, e text\n08:05:00|20:05:00|12:30|08:05:00|2026-01-31\n"
     "23:59:59.25|09:05:01|13:45|25:00:00|08:05:00",
     NULL, "is text"},
    {"a,b,c\n12:30,0805,90 min\n,NA,1 year -2 days 36:00:00\n",
     "a time, b time, c interval\n12:30:00|08:05:00|01:30:00\nNULL|NULL|1 year -12:00:00",
     "types.a=time&types.b=time&types.c=interval&date_format=%H%M"},
    {"a\n2026-01-31 08:00:00\n", "error: in, line 2: column \"a\": cannot read", "types.a=time"},
    {"a\nsoon\n", "error: in, line 2: column \"a\": cannot read \"soon\" as interval", "types.a=interval"},
    {"d,t,u,c\n2026-01-31,2026-01-31 08:00,31.01.2026 8:00:00.000000001,08:00:00\n"
     "2026-02-01,2026-01-31 08:00Z,31.01.2026 8:00 +01,09:00:00\n2026-02-02,2026-01-31,31.01.2026,10:00:00\n",
     "d date, t timestamp, u timestamp_ns, c time\n2026-01-31|2026-01-31 02:30:00|2026-01-31 "
     "02:30:00.000000001|08:00:00\n"
     "2026-02-01|2026-01-31 08:00:00|2026-01-31 07:00:00|09:00:00\n"
     "2026-02-02|2026-01-30 18:30:00|2026-01-30 18:30:00|10:00:00",
     "timezone=+05:30"},
    {"t\n08 +01\n", "t timestamp\n1900-01-01 07:00:00", "timezone=+05:30&date_format=%H %z"},
    {"t,u\n2016-12-31 23:59:60,2016-12-31 23:58:60\n", "t timestamp, u text\n2017-01-01 00:00:00|2016-12-31 23:58:60"},
    {"d\n", "error: date_format must be a strptime pattern", "date_format=dd/mm/yyyy"},
};

static const example missing[] = {
    {"n,d,b,s\n9,2024-01-31,true,NA\nNA,N/A,NULL,x\n#N/A,\\N,n/a,null\n-,NaT,None,-\n",
     "n int64, d date, b bool, s text\n9|2024-01-31|true|NA\nNULL|NULL|NULL|x\nNULL|NULL|NULL|null\nNULL|NULL|NULL|-"},
    {"\"n\",\"s\"\n\"NA\",\"NA\"\n\"1.5\",\"NA\"\n", "n decimal(15,1), s text\nNULL|NA\n1.5|NA"},
    {"x,d\nNaN,NaN\n1,2024-01-31\n", "x float64, d date\nNaN|NULL\n1.0|2024-01-31"},
    {"n\nNA\n7\n", "n int64\nNULL\n7", "types.n=int64"},
    {"{\"n\":1,\"s\":\"NA\"}\n{\"n\":\"N/A\",\"s\":\"x\"}\n", "n int64, s text\n1|NA\nNULL|x"},
};

static const example amounts[] = {
    {"a\n$9.00\n\"$1,100.00\"\n-$5\n$-6\n($7.25)\n$ (8)\n0\n",
     "a decimal(15,2)\n9.00\n1100.00\n-5.00\n-6.00\n-7.25\n-8.00\n0.00"},
    {"a,b\n\"$1,200\",\u00a35\n$950,\u00a36\n", "a int64, b int64\n1200|5\n950|6"},
    {"a;b;c\n1.234,50 \u20ac;R$ 3,5;CHF 1'200\n-2,00\u00a0\u20ac;R$ 4;CHF 7\n",
     "a decimal(15,2), b decimal(15,1), c int64\n1234.50|3.5|1200\n-2.00|4.0|7"},
    {"a,b\n\"1,5 \u20ac\",x\n", "a decimal(15,1), b text\n1.5|x"},
    {"a\n1.200 \u20ac\n950 \u20ac\n", "a text\n1.200 \u20ac\n950 \u20ac", NULL, "pass decimal"},
    {"a\n$5\n\u20ac7\n", "a text\n$5\n\u20ac7", NULL, "mixes units"},
    {"a,b,c\n(950.00),(212),12.50-\n100,(646),3\n",
     "a decimal(15,2), b text, c decimal(15,2)\n-950.00|(212)|-12.50\n100.00|(646)|3.00"},
    {"a,b\n9%,7.1 %\n100%,-0.07%\n0,NA\n", "a decimal(15,2), b decimal(15,4)\n0.09|0.0710\n1.00|-0.0007\n0.00|NULL"},
    {"a,b\nCAD 9,SKU 9\nCAD 10,SKU 10\n", "a int64, b text\n9|SKU 9\n10|SKU 10"},
    {"a\nCAD 9\nAUD 10\n", "a text\nCAD 9\nAUD 10", NULL, "mixes units"},
    {"a,b\n $9.50 ,x\n $-   ,y\n", "a decimal(15,2), b text\n9.50|x\n0.00|y"},
    {"a\n9%\n7\n", "a text\n9%\n7", NULL, "percentages and other numbers"},
    {"a,b,c,d\nEUR100,$,$x,1990-\n", "a text, b text, c text, d text\nEUR100|$|$x|1990-"},
};

static const example quotes[] = {
    {"day,what,sum\n01/14/2025,\"Mill on Elm\",\"-12.50\"\n",
     "day date, what text, sum decimal(15,2)\n2025-01-14|Mill on Elm|-12.50"},
    {"a,b\n\"12\",x\n9,y\n", "a int64, b text\n12|x\n9|y"},
    {"a,b\n\"12\",x\n\"10\",y\n", "a text, b text\n12|x\n10|y"},
    {"a,b\n=\"0012\",=\"7\"\n=\"x,y\",=\"8\"\n", "a text, b text\n0012|7\nx,y|8"},
    {"a,b\n\"=\"\"0012\"\"\",1\n", "a text, b int64\n0012|1"},
    {"a,b,c\n1, \"x, y\",3\n2,z,4\n", "a int64, b text, c int64\n1|x, y|3\n2|z|4"},
    {"a,b\n1,\"the \\\"blue\\\" \\\\ \\n\"\n2,\"\\\"\"\n3,\"\"\n", "a int64, b text\n1|the \"blue\" \\ \\n\n2|\"\n3|"},
    {"a,b\n1,\"x\\\",y\"\n", "a int64, b text\n1|x\",y"},
    {"a,b\n1,\"x\\\"y\nz\"\n", "a int64, b text\n1|x\"y\nz"},
    {"a,b\n\"C:\\dir\\\",1\n\"\\\\host\\\",2\n", "a text, b int64\nC:\\dir\\|1\n\\\\host\\|2"},
    {"a,b\n1,\"x^\"y\"\n", "a int64, b text\n1|x\"y", "escape=^"},
    /* A stray quote: never closed, closed by another field's, and closed by an inch mark. */
    {"a,b\n1,2\n3,\"open\n4,5\n", "a int64, b text\n1|2\n3|\"open\n4|5", NULL, "because of \"\"open\""},
    {"a,b\r\n1,\"x\r\n2,\"y\r\n3,\"z,z\"\r\n", "a int64, b text\n1|\"x\n2|\"y\n3|z,z"},
    {"a,b,c\n1,\"Hills,31\n2,Side,10\n3,mix 12\",7\n",
     "a int64, b text, c int64\n1|\"Hills|31\n2|Side|10\n3|mix 12\"|7"},
    {"a,b,c\n1,x,5\n2,\"cut, sho", "error: line 3: a quote opens here and is never closed"},
    {"a,b,c\n1,\",5\n2,\",6\n", "a int64, b text, c int64\n1|\"|5\n2|\"|6"},
    {"a\tb\n\"x\ty\nz\tw\"\n", "a text, b text\n\"x|y\nz|w\""},
    /* Either reading is plausible. */
    {"a,b\n\"Ann,x\nBo,y\nCy\",z\n", "error: line 2: the lines of"},
    {"a,b\n\"Ann,x\nBo,y\nCy\",z\n", "a text, b text\n\"Ann|x\nBo|y\nCy\"|z", "quote="},
    {"a,b\n\"Ann,x\nBo,y\nCy\",z\n", "a text, b text\nAnn,x\nBo,y\nCy|z", "quote=\""},
    {"name,size,city\nal,\"big,rome\nbo,s,oslo\ncy,m,bern\ndi,6\",x\ned,l,x\n", "error: pass quote = '\"' for one"},
    {"id,n,v\n1,\"a,5\n2,d\n3,e,7\n4,f\",8\n", "error: or quote = \"\" if"},
    /* Values whose lines have the width of rows. */
    {"n,a\n1,\"Dupont\n12, rue de la Paix\n75002, Paris\"\n2,Martin\n",
     "n int64, a text\n1|Dupont\n12, rue de la Paix\n75002, Paris\n2|Martin"},
    {"n,a\n1,\"Readings:\n10,20\n30,40\"\n", "n int64, a text\n1|Readings:\n10,20\n30,40"},
    {"n,a\n0,\"p\nq\"\n1,\"x\n1,2\n3,y\"\n", "n int64, a text\n0|p\nq\n1|x\n1,2\n3,y"},
    {"n,a\n0,\"p,q\"\n1,\"x\n1,2\n3,y\"\n", "n int64, a text\n0|p,q\n1|x\n1,2\n3,y"},
    {"n,a\r\n1,\"x\n1,2\n3,y\"\r\n", "n int64, a text\n1|x\n1,2\n3,y"},
    {"a,b,c\n1,\"x,1\n2,y,2\n3,z\",7\n", "a int64, b text, c int64\n1|x,1\n2,y,2\n3,z|7", "quote=\""},
    {"a,b\n1,\"12 Elm\nBrill, Kent\"\n2,\"Total\n1,200\"\n", "a int64, b text\n1|12 Elm\nBrill, Kent\n2|Total\n1,200"},
    {"a,b\nAnn,\"one\ntwo, three\nfour, five\"\n", "a text, b text\nAnn|one\ntwo, three\nfour, five"},
    {"a,\"b\"\n1,\"x\n2,y\n3,z\"\n", "a int64, b text\n1|x\n2,y\n3,z"},
};

static const example non_rows[] = {
    {"a,b\nx,y\na,b\n\xef\xbb\xbf"
     "a,b\r\np,q\n",
     "a text, b text\nx|y\np|q"},
    {"n\n1\nn\n2\n", "n int64\n1\n2"},
    {"word\nx\nword\n", "word text\nx\nword"},
    {"id|n\n9|3\n(1 row)\nid|n\n8|4\n7|5\n(2 rows)\n\n", "id int64, n int64\n9|3\n8|4\n7|5"},
    {"n\n5\n6\n(2 rows)\n", "n int64\n5\n6"},
    {"s,n\nx,1\n(5 rows)\n", "s text, n int64\nx|1\n(5 rows)|NULL"},
    {"id,name\n--,----\n1,Ann\n\n(1 rows affected)\n", "id int64, name text\n1|Ann"},
    {" id | name \n----+------\n  9 | Ann  \n 10 | \n(2 rows)\n", "id int64, name text\n9|Ann\n10|NULL"},
    {"+----+-----+\n| id | s   |\n+----+-----+\n|  9 | Ann |\n+----+-----+\n1 row in set (0.00 sec)\n",
     "id int64, s text\n9|Ann"},
    {"a,b\n1,x\n--,--\n", "a int64, b text\n1|x\nNULL|--"},
    {"a,b\r\n1,2\r\n\x1a", "a int64, b int64\n1|2"},
    {"a\n1\n2\x1a", "a int64\n1\n2"},
    {"a,b\n1,2\n\x1a\n", "a int64, b int64\n1|2"},
    {"a,b\n1,2\n\0\0\0\0\0\0\0\0\0\0\0\0", "a int64, b int64\n1|2", .size = 20},
    {"{\"a\":1}\n\x1a", "a int64\n1"},
    {"a,b,\n1,2,\n3,4,\n", "a int64, b int64\n1|2\n3|4"},
    {"1|x|\n2|y|\n", "column_1 int64, column_2 text\n1|x\n2|y", "header=false"},
    {"a,b,\n1,2,\n3,4,5\n", "a int64, b int64, column_3 int64\n1|2|NULL\n3|4|5"},
    {"a,b\r\nx,y\r\n,\r\n", "a text, b text\nx|y"},
    {"a,b\nx,y\n,\n", "a text, b text\nx|y\nNULL|NULL"},
    {"Station,North\nUnits,mm\n\nday,rain\n2025-01-01,9\n", "day date, rain int64\n2025-01-01|9"},
    {"well,od\nA,1.5\nB,2.5\nC,OVER\n1,6\n2,7\n", "well text, od text\nA|1.5\nB|2.5\nC|OVER\n1|6\n2|7", NULL, "OVER"},
    {"s,v\nblank,ND\ncontrol,ND\n1,5\n", "s text, v text\nblank|ND\ncontrol|ND\n1|5"},
    {"Sample,S1\nOperator,Bob\n\nname,status\nal,ok\nbo,bad\n", "name text, status text\nal|ok\nbo|bad"},
    {"who,town\nal,rome\n\nbo,oslo\ncy,bern\n", "who text, town text\nal|rome\nbo|oslo\ncy|bern"},
    {"Report,Users\nBy,Bob\nname,city,team\nal,rome,x\nbo,oslo,y\n",
     "name text, city text, team text\nal|rome|x\nbo|oslo|y"},
    {" count \n-------\n    42\n(1 row)\n\nTime: 0.4 ms\n", "count int64\n42"},
    {"x,y\r\n-,-\r\n1,2\r\n3,4\r\n\r\n(2 rows affected)\r\n\r\nCompletion time: 2024-01-31T08:00:00\r\n",
     "x int64, y int64\n1|2\n3|4"},
    {"x,y\n-,-\n1,2\n", "x int64, y int64\nNULL|NULL\n1|2"},
    {"a|b\n1|2\n3|4\n(2 Zeilen)\n", "a int64, b int64\n1|2\n3|4"},
    {"+---+---+\n|  a|  b|\n+---+---+\n|  1|  2|\n+---+---+\nonly showing top 1 row\n", "a int64, b int64\n1|2"},
    {"Station:,North\nsite,rain\nx,9\n", "site text, rain int64\nx|9"},
    {"From,x\n\nTo,y\nBy,z\nAt,5\nOn,w\n\na,b,c\np,1,2\n", "a text, b int64, c int64\np|1|2"},
    {"Export;31.12.2025;\nName;Ort;Betrag\nA;X;1,50\n", "Name text, Ort text, Betrag decimal(15,2)\nA|X|1.50"},
    {"s,n\nx,1\n\ny,soon\nz,3\nw,4\n", "s text, n text\nx|1\ny|soon\nz|3\nw|4", NULL, "because of \"soon\""},
    {"s,n\nx,1\n\ns,n\ny,2\n", "s text, n int64\nx|1\ny|2"},
    {"March 15, 2025;41;a;b\nMarch 14, 2025;52;c;d\nMarch 9, 2025;63;e\n",
     "column_1 date, column_2 int64, column_3 text, column_4 "
     "text\n2025-03-15|41|a|b\n2025-03-14|52|c|d\n2025-03-09|63|e|NULL",
     NULL, "header option"},
};

static const example declared[] = {
    {"a,b,c\n1,007,12.0\n", "a text, b int64, c int64\n1|7|12", "types.a=text&types.*=int64"},
    {"a;b\n1;yes\n2,5;0\n", "a float64, b bool\n1.0|true\n2.5|false", "types.a=float64&types.b=bool"},
    {"a\n007.5\n1.250\n1e2\nNaN\n", "a decimal(5,2)\n7.50\n1.25\n100.00\nNULL", "types.a=decimal(5,2)"},
    {"a\n1.5\n1000\n", "error: line 3: column \"a\": cannot read \"1000\" as decimal(5,2)", "types.a=decimal(5,2)"},
    {"a\n1.5\n1.005\n", "error: line 3: column \"a\": cannot read \"1.005\" as decimal(5,2)", "types.a=decimal(5,2)"},
    {"a\n1.005\n2\n", "a decimal(30,2)\n2.00", "types.a=decimal(30,2)&on_error=skip", "line 2"},
    {"a\ninf\n", "error: cannot read \"inf\" as a decimal", "types.a=decimal&header=true"},
    {"a,b,c,d\n1,0.5,1e-05,\n99999999999999999999,0.30000000000000004,2,\n",
     "a decimal(38,0), b decimal(18,17), c decimal(15,5), d decimal(15,0)\n1|0.50000000000000000|0.00001|NULL\n"
     "99999999999999999999|0.30000000000000004|2.00000|NULL",
     "types.*=decimal"},
    {"a,b\n1,true\n", "a text, b text\n1|true", "infer=none"},
    {"a,b\n1,2\n1.234,3\n", "error: line 3: column \"a\": cannot read \"1.234\" as int64", "types.a=int64"},
    {"a,b\n1,2\nx,y\n4,5\n", "a int64, b int64\n1|2\n4|5", "types.*=int64&on_error=skip", "line 3: column \"a\""},
    {"zip\n1\n", "error: did you mean \"zip\"", "types.zipp=text"},
    {"j\n\"{\"\"a\"\":1}\"\n\n", "j json\n{\"a\":1}\nNULL", "types.j=json"},
    {"j\n{a\n", "error: cannot read \"{a\" as json", "types.j=json"},
    {"a\n1\n", "a int64, filename text\n1|in", "filename=true"},
    {"filename\n1\n", "error: another name", "filename=true"},
};

static const example encodings[] = {
    {"\xef\xbb\xbf\"a\",b\n\xc3\xa9,1\n", "a text, b int64\n\u00e9|1"},
    {"a,b\nx,0\n\x80\xe9,1\n", "error: line 3: the text is not valid utf-8 at byte 0x80; name the file's encoding, as "
                               "in encoding = \"windows-1252\""},
    {"a\n\xcf\xf0\xe8\xe2\xe5\xf2\n", "error: \"windows-1251\" for Cyrillic"},
    {"a\n\xcf\xf0\xe8\xe2\xe5\xf2\n", "a text\n\u041f\u0440\u0438\u0432\u0435\u0442", "encoding=Windows-1251"},
    {"a,b\n\x80\xe9,1\n", "a text, b int64\n\u20ac\u00e9|1", "encoding=cp1252"},
    {"a,b\n\x95\x5c,\x83\x7c\n", "a text, b text\n\u8868|\u30dd", "encoding=shift_jis"},
    {"a\n\x87\x40\\\n", "a text\n\u2460\\", "encoding=shift_jis"},
    {"a\n\x81\x41\n", "a text\n\uac02", "encoding=euc-kr"},
    {"a\nx\n\x83\n", "error: line 3: the text is not valid shift_jis", "encoding=shift_jis"},
    {"a\nx\n\x83\ny\n", "a text\nx\ny", "encoding=shift_jis&on_error=skip", "skipped in, line 3"},
    {"a,b\n\"x\n\xe9\",1\ny,2\n", "a text, b int64\ny|2", "on_error=skip", "skipped in, line 3"},
    {"\xe9,b\n1,2\n", "error: the header does not decode", "on_error=skip"},
    {"\xe9,b\n\xe2\x82x,\xf0\x9f\x98", "\ufffd text, b text\n\ufffdx|\ufffd", "on_error=replace", "line 2: replaced"},
    {"a\n\xff\nb", "line text\na\nb", "format=lines&on_error=skip", "skipped in, line 2"},
    {"a\n\xff\nb", "line text\na\n\ufffd\nb", "format=lines&on_error=replace", "line 2: replaced"},
    {"{\"a\":1}\n{\"b\":\"\xe9\"}\n{\"\xe9\":2}\n{\"a\":3}", "a int64\n1\n3", "on_error=skip", "skipped in, line 2"},
    {"\xef\xbb\xbf\xc3\xa9\n1\n", "\u00e9 int64\n1", "encoding=windows-1251"},
    {"\xff\xfe\0\0a\0\0\0\n\0\0\0\x01\xf6\x01\0", "a text\n\U0001F601", .size = 16},
    {"a\ncaf\xe9", "error: line 2: the text is not valid utf-8"},
    {"a\n\xc3\xa9\n", "a text\n\u00c3\u00a9", "encoding=latin-1"},
    {"a\nx\n\xe9!\n", "error: line 3: the text is not valid utf-8", "encoding=utf-8"},
    {"\xff\xfe"
     "a\0\n\0\x0a\x01\x3d\xd8\x01\xde",
     "a text\n\u010a\U0001F601", .size = 12},
    {"\xfe\xff\0a\0\n\0\xe9", "a text\n\u00e9", .size = 8},
    {"a\0,\0b\0\n\0"
     "1\0,\0"
     "2\0\n\0",
     "error: pass encoding = \"utf-16le\"", .size = 16},
    {"a\0\n\0"
     "1\0",
     "a int64\n1", "encoding=utf-16", .size = 6},
    {"\xff\xfe"
     "a\0\n\0\x3d\xd8\n\0",
     "error: line 2: the text is not valid utf-16le", .size = 10},
    {"\xff\xfe"
     "a\0\n\0x",
     "error: cut short", .size = 7},
    {"a\n", "error: knows no encoding \"klingon\"", "encoding=klingon"},
    {"a\n", "error: knows no encoding", "encoding=cp1252//IGNORE"},
    {"PK\3\4\x14\0\0\0[Content_Types].xml", "error: Excel workbook", .size = 27},
    {"PK\3\4\x14\0\0\0data.csv", "error: zip archive", .size = 16},
    {"PAR1\x15\4\x15", "error: Parquet"},
    {"\0\0\2\3\4\5\6\7\0\0\0\0", "error: binary data", .size = 12},
    {"<!DOCTYPE html>\n<p>Not found", "error: HTML"},
};

static const example json[] = {
    {"{\"x\": NaN, \"j\": -Infinity}\n{\"x\": 1, \"j\": []}\n", "x float64, j json\nNaN|\"-Infinity\"\n1.0|[]"},
    {"{\"j\": [NaN,NaN, {\"NaN\": -Infinity}, \"NaN\", Infinity]}\n",
     "j json\n[\"NaN\",\"NaN\",{\"NaN\":\"-Infinity\"},\"NaN\",\"Infinity\"]"},
    {"{\"j\": [Nan]}\n", "error: line 1: invalid JSON"},
    {"{\"a\":[ 1 ]}\n{\"a\":\"\\n\"}\n{}", "a text\n[1]\n\n\nNULL", "types.a=text"},
    {"{\"a\":1,\"b\":\"x\"}\n{\"b\":\"\",\"c\":true}\r\n\n{\"a\":null}",
     "a int64, b text, c bool\n1|x|NULL\nNULL||true\nNULL|NULL|NULL"},
    {" [\n {\n  \"a\" : 1.5 ,\n  \"b\": [1, {\"c\": \"x \\\" y\"}]\n },\n {\"a\": 2, \"b\": \"s\\n\"}, null\n]\n",
     "a decimal(15,1), b json\n1.5|[1,{\"c\":\"x \\\" y\"}]\n2.0|\"s\\n\"\nNULL|NULL"},
    {"{\"n\":9007199254740993,\"m\":1}\n{\"n\":-1,\"m\":9223372036854775808}\n",
     "n int64, m text\n9007199254740993|1\n-1|9223372036854775808"},
    {"{\"a\":\"1\",\"b\":1.50,\"c\":\"true\"}\n{\"a\":\"2\",\"b\":\"x\",\"c\":\"true\"}\n",
     "a text, b text, c text\n1|1.50|true\n2|x|true"},
    {"{\"a\":1}\n{\"a\":\"2\"}\n", "a text\n1\n2"},
    {"{\"a\":1}\n{\"a\":\"2\"}\n", "a int64\n1\n2", "types.a=int64"},
    {"{\"d\":\"2026-01-31\",\"t\":\"2026-01-31 08:00:00\",\"x\":\"NaN\"}\n{\"x\":1e2}\n",
     "d date, t timestamp, x float64\n2026-01-31|2026-01-31 08:00:00|NaN\nNULL|NULL|100.0"},
    {"{\"\\u00e9\\\"\":\"\\ud83d\\ude01\\t\"}\n{\"\u00e9\\\"\":\"a long text with an \\\\ escape\"}\n",
     "\u00e9\" text\n\U0001F601\t\na long text with an \\ escape"},
    {"{\"a_key_of_over_sixteen_1\":1}\n{\"a_key_of_over_sixteen_2\":2}\n",
     "a_key_of_over_sixteen_1 int64, a_key_of_over_sixteen_2 int64\n1|NULL\nNULL|2"},
    {"{\"a\":1,\"a\":2}{\"ab\":3}", "a int64, ab int64\n2|NULL\nNULL|3"},
    {"{\"a\":\"x\"}\n{\"a\":\"\\ud83d!\"}\n", "a text\nx\n\ufffd!", NULL, "line 2: column \"a\": \"\\ud83d\" is half"},
    {"{\"a\":[\"\\ud83d\"],\"b\":\"\\ufffd\"}\n", "a json, b text\n[\"\\ud83d\"]|\ufffd"},
    {"{\"\\udc00\":1}\n", "\ufffd int64\n1", NULL, "line 1: an escape in a key"},
    {"[1, 2, null]", "value int64\n1\n2\nNULL"},
    {"[1,2]\n[3]\n", "value json\n[1,2]\n[3]"},
    {"[]", ""},
    {"{\"a\":1}\n", "a int64, later text\n1|NULL", "types.later=text"},
    {"{\"a\":1}\n{\"a\":01}\n", "error: in, line 2: invalid JSON"},
    {"{\"a\":1}\n{\"a\":1,}\n", "error: in, line 2: invalid JSON"},
    {"{\"a\":1}\n{\"a\":", "error: line 2: invalid JSON at \"{\"a\":\": the file is cut short"},
    {"[{\"a\":1},\n{\"a\":2}", "error: cut short"},
    {"[{\"a\":1},\n{\"a\":2},\n]", "error: line 3"},
    {"[{\"a\":1}] x", "error: expected nothing after the array"},
    {"{\"a\":1}\n{\"zz\":1,\n{\"a\":2}\noops\n7\n{\"a\":3}\n{\"a\"", "a int64\n1\n2\n3", "on_error=skip", "line 2"},
};

static const example paths[] = {
    {"{\"m\":{\"data\":[9]},\"s\":\"]\\\"data\",\"data\" :\n[ {\"a\":1} , {\"a\":2} ] ,\"data\":[3],\"z\":[{}]}",
     "a int64\n1\n2", "json_path=$.data"},
    {"{\"d\\u0061ta\":[1]}\n{\"data\":[]} {\"n\":NaN,\"data\":[2]}\n", "value int64\n1\n2", "json_path=data"},
    {"[12, [0], {\"a b\":{\"c\":[true]}}, 4]", "value bool\ntrue", "json_path=$[2].\"a b\".c"},
    {"{\"a/b\":[7,[[1],[2]]]}", "value json\n[1]\n[2]", "json_path=/a~1b/1&format=jsonl"},
    {"[1,2]", "value int64\n1\n2", "json_path=$"},
    {"{\"data\":[]}", "", "json_path=$.data"},
    {"{\"meta\":1,\n\"rows\":[1]}",
     "error: line 2: there is nothing at the path \"$.data\"; where it leads, the keys "
     "include \"meta\", \"rows\"",
     "json_path=$.data"},
    {"{\"a\":1}", "error: nothing at the path", "json_path=$.a.b"},
    {"[[1]]", "error: nothing at the path", "json_path=$[1]"},
    {"[{\"data\":[1]}]", "error: nothing at the path", "json_path=$.data"},
    {"{\"data\":[1]}\n{}", "error: line 2: there is nothing", "json_path=$.data"},
    {"{\"data\":{\"a\":1}}", "error: leads to an object; it must lead to an array", "json_path=$.data"},
    {"{\"data\":null}", "error: leads to null", "json_path=$.data"},
    {"{\"data\":[1]", "error: cut short", "json_path=$.data"},
    {"{\"data\"", "error: cut short", "json_path=$.data"},
    {"{\"data\":[1],\n\"z\":tru }", "error: line 2: invalid JSON", "json_path=$.data"},
    {"{\"data\":[1]}}", "error: invalid JSON", "json_path=$.data"},
    {"a,b\n1,2\n", "error: invalid JSON", "json_path=$.data"},
    {"a,b\n1,2\n", "error: not for csv", "json_path=$.data&format=csv"},
    {"{}", "error: is no JSON path", "json_path=$.data[*]"},
    {"{}", "error: count from its start", "json_path=$[-1]"},
};

#define EXAMPLE_TEST(name, examples)                                                                                   \
    START_TEST(name) { check_example((examples)[_i]); }                                                                \
    END_TEST

EXAMPLE_TEST(rows_and_fields_end_where_the_grammar_says, grammar)
EXAMPLE_TEST(the_delimiter_and_quote_are_detected, dialects)
EXAMPLE_TEST(the_header_is_told_from_titles_comments_and_values, headers)
EXAMPLE_TEST(no_number_is_changed_silently, numbers)
EXAMPLE_TEST(dates_are_read_unless_they_are_ambiguous, dates)
EXAMPLE_TEST(marks_for_a_missing_value_are_null_except_in_text, missing)
EXAMPLE_TEST(amounts_and_percentages_are_numbers, amounts)
EXAMPLE_TEST(quotes_are_read_as_their_writer_meant_them, quotes)
EXAMPLE_TEST(what_surrounds_a_table_is_left_out, non_rows)
EXAMPLE_TEST(declared_types_are_kept_or_refused, declared)
EXAMPLE_TEST(text_is_decoded_and_other_files_are_named, encodings)
EXAMPLE_TEST(json_keys_are_columns, json)
EXAMPLE_TEST(a_path_leads_to_the_rows, paths)

static void damage(text *content, uint64_t *seed) {
    static const char bytes[] = "\",;\t\r\n #{}[]:\\-.01eNu\xc3\xa9";
    char *at = content->data + test_random(seed) % content->size;
    if (test_random(seed) % 4 == 0) {
        memmove(at, at + 1, (size_t)(content->data + content->size-- - at));
    } else {
        *at = bytes[test_random(seed) % sizeof bytes];
    }
}

START_TEST(a_damaged_file_gives_one_outcome_however_its_bytes_arrive) {
    const struct {
        const example *items;
        size_t count;
    } sets[] = {{grammar, DT_COUNT_OF(grammar)}, {dialects, DT_COUNT_OF(dialects)}, {headers, DT_COUNT_OF(headers)},
                {numbers, DT_COUNT_OF(numbers)}, {dates, DT_COUNT_OF(dates)},       {json, DT_COUNT_OF(json)},
                {amounts, DT_COUNT_OF(amounts)}, {quotes, DT_COUNT_OF(quotes)},     {non_rows, DT_COUNT_OF(non_rows)}};
    uint64_t seed = (uint64_t)_i;
    reading *r = reading_new(8 * DT_MIB);
    for (int round = 0; round < (getenv("DOVETAIL_TEST_ALL") ? 2500 : 50); round++) {
        text content = {0}, first = {0};
        add_repeated(&content, sets[_i].items[test_random(&seed) % sets[_i].count].content, round % 3 ? 1 : 25);
        for (int i = 0; i <= round % 5 && content.size > 1; i++) damage(&content, &seed);
        put_text(r, "in", &content);
        for (int way = 0; way < 2; way++) {
            r->f->warnings[0] = 0;
            r->storage->faults.max_move = way ? 40 : 0;
            r->f->context.simd = way ? DT_SIMD_NONE : dt_simd_detect();
            r->f->context.batch_rows = way ? 2 : 1024;
            r->f->context.batch_bytes = way ? 200 : 64 * DT_KIB;
            const char *table =
                read_with(r, (const char *[]){"path=in&encoding=latin1", "path=in&on_error=skip",
                                              "path=in&on_error=replace", "path=in&on_error=skip"}[round % 4]);
            if (way == 0) add_text(&first, table);
        }
        /* Of two faults, either may be met first. */
        if (strncmp(first.data, "error: ", 7) != 0 || strncmp(r->table.data, "error: ", 7) != 0)
            assert_same_text(r->table.data, first.data);
        free(first.data);
    }
    reading_free(r);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("read examples");
    TCase *tests = tcase_create("examples");
    tcase_add_loop_test(tests, rows_and_fields_end_where_the_grammar_says, 0, DT_COUNT_OF(grammar));
    tcase_add_loop_test(tests, the_delimiter_and_quote_are_detected, 0, DT_COUNT_OF(dialects));
    tcase_add_loop_test(tests, the_header_is_told_from_titles_comments_and_values, 0, DT_COUNT_OF(headers));
    tcase_add_loop_test(tests, no_number_is_changed_silently, 0, DT_COUNT_OF(numbers));
    tcase_add_loop_test(tests, dates_are_read_unless_they_are_ambiguous, 0, DT_COUNT_OF(dates));
    tcase_add_loop_test(tests, marks_for_a_missing_value_are_null_except_in_text, 0, DT_COUNT_OF(missing));
    tcase_add_loop_test(tests, amounts_and_percentages_are_numbers, 0, DT_COUNT_OF(amounts));
    tcase_add_loop_test(tests, quotes_are_read_as_their_writer_meant_them, 0, DT_COUNT_OF(quotes));
    tcase_add_loop_test(tests, what_surrounds_a_table_is_left_out, 0, DT_COUNT_OF(non_rows));
    tcase_add_loop_test(tests, declared_types_are_kept_or_refused, 0, DT_COUNT_OF(declared));
    tcase_add_loop_test(tests, text_is_decoded_and_other_files_are_named, 0, DT_COUNT_OF(encodings));
    tcase_add_loop_test(tests, json_keys_are_columns, 0, DT_COUNT_OF(json));
    tcase_add_loop_test(tests, a_path_leads_to_the_rows, 0, DT_COUNT_OF(paths));
    tcase_add_loop_test(tests, a_damaged_file_gives_one_outcome_however_its_bytes_arrive, 0, 9);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
    return suite;
}
