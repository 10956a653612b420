CREATE TABLE public.matcher_columns (
    place integer NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.matcher_format (
    version integer NOT NULL
);
CREATE TABLE public.matcher_records (
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    record text
);
INSERT INTO public.matcher_columns VALUES (0, 'MANDT');
INSERT INTO public.matcher_columns VALUES (1, 'LIFNR');
INSERT INTO public.matcher_columns VALUES (2, 'KUNNR');
INSERT INTO public.matcher_columns VALUES (3, 'NAME1');
INSERT INTO public.matcher_columns VALUES (4, 'STRAS');
INSERT INTO public.matcher_columns VALUES (5, 'PSTLZ');
INSERT INTO public.matcher_columns VALUES (6, 'ORT01');
INSERT INTO public.matcher_columns VALUES (7, 'source');
INSERT INTO public.matcher_columns VALUES (8, 'ADDRNUMBER');
INSERT INTO public.matcher_columns VALUES (9, 'PERSNUMBER');
INSERT INTO public.matcher_columns VALUES (10, 'NAME_FIRST');
INSERT INTO public.matcher_columns VALUES (11, 'NAME_LAST');
INSERT INTO public.matcher_columns VALUES (12, 'CITY1');
INSERT INTO public.matcher_columns VALUES (13, 'id');
INSERT INTO public.matcher_columns VALUES (14, 'company');
INSERT INTO public.matcher_columns VALUES (15, 'note');
INSERT INTO public.matcher_format VALUES (1);
INSERT INTO public.matcher_records VALUES ('100', '0000000007', 140737488355328, '{"MANDT":"100","LIFNR":"7","KUNNR":"5","NAME1":"Velora Optics GmbH","STRAS":"Amselweg 5","PSTLZ":"10115","ORT01":"Berlin","source":"fair"}');
INSERT INTO public.matcher_records VALUES ('100', '0000000008', 140737488355329, '{"MANDT":"100","LIFNR":"8","KUNNR":null,"NAME1":"Velora Optics","STRAS":"Amselweg 5","PSTLZ":"10115","ORT01":"Berlin","source":"web"}');
INSERT INTO public.matcher_records VALUES ('200', '0000000007', 140737488355331, '{"MANDT":"200","LIFNR":"7","KUNNR":null,"NAME1":"Nordwerk Logistik AG","STRAS":"Frachtweg 2","PSTLZ":"20457","ORT01":"Hamburg","source":null}');
INSERT INTO public.matcher_records VALUES ('100', '0000000005', 140737488355332, '{"MANDT":"100","KUNNR":"5","LIFNR":null,"NAME1":"Orbit Dental Inc.","STRAS":"3 Mill Road","PSTLZ":"02110","ORT01":"Boston"}');
INSERT INTO public.matcher_records VALUES ('100', '0000000031', 140737488355333, '{"MANDT":"100","KUNNR":"6","LIFNR":"31","NAME1":"Quillfeather Press Ltd","STRAS":"4 Quay Street","PSTLZ":"M3 3HN","ORT01":"Manchester"}');
INSERT INTO public.matcher_records VALUES ('100', '0000000032', 140737488355334, '{"MANDT":"100","KUNNR":"5","LIFNR":"32","NAME1":"Orbit Dental Incorporated","STRAS":"3 Mill Rd","PSTLZ":"02110","ORT01":"Boston"}');
INSERT INTO public.matcher_records VALUES ('100', '0000000400', 140737488355335, '{"MANDT":"100","ADDRNUMBER":"400","PERSNUMBER":"12","NAME_FIRST":"Ida","NAME_LAST":"Hale","CITY1":"Salem"}');
INSERT INTO public.matcher_records VALUES ('100', '0000000009', 140737488355336, NULL);
INSERT INTO public.matcher_records VALUES ('100', 'A-1', 140737488355337, '{"MANDT":"100","id":"A-1","company":"Brillenhaus Kranz","note":"größer\n\"als\""}');
ALTER TABLE ONLY public.matcher_columns
    ADD CONSTRAINT matcher_columns_pkey PRIMARY KEY (place);
ALTER TABLE ONLY public.matcher_records
    ADD CONSTRAINT matcher_records_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.matcher_records
    ADD CONSTRAINT matcher_records_seq_key UNIQUE (seq);
