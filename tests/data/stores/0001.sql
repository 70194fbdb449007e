-- A store of format 0001, as Recado wrote it. Never regenerate it: later code must open this.
BEGIN TRANSACTION;
CREATE TABLE recado_audit (
	number INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	tenant TEXT NOT NULL, 
	event TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	actor TEXT, 
	conversation TEXT, 
	turn TEXT, 
	call TEXT, 
	proposal TEXT, 
	tool TEXT, 
	PRIMARY KEY (number)
);
INSERT INTO "recado_audit" VALUES(1,1.79888575871222209929e+09,'north','turn','needs_approval','ana','c_66413baa2927bc7d8eca1622486122052','t_66413baa295af941053bd683863204358',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(2,1.79888575871222209929e+09,'north','proposed','','ana','c_66413baa2927bc7d8eca1622486122052','t_66413baa295af941053bd683863204358','a8b1faee3','p_66413baa2c7f10c8612f5db09d58bbf18','reschedule');
INSERT INTO "recado_audit" VALUES(3,1.79888576071513319018e+09,'north','expired','',NULL,'c_66413baa2927bc7d8eca1622486122052','t_66413baa295af941053bd683863204358','a8b1faee3','p_66413baa2c7f10c8612f5db09d58bbf18','reschedule');
INSERT INTO "recado_audit" VALUES(4,1.79888575872541379933e+09,'north','turn','needs_approval','ana','c_66413baa3dca4b63aaa16411d9a2a5076','t_66413baa3deaf10e5ddd9d0ee61e5ff28',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(5,1.79888575872541379933e+09,'north','proposed','','ana','c_66413baa3dca4b63aaa16411d9a2a5076','t_66413baa3deaf10e5ddd9d0ee61e5ff28','8062e0081','p_66413baa3e16d2ea2aea0089ea47bf473','reschedule');
INSERT INTO "recado_audit" VALUES(6,1.79888575873094296456e+09,'north','executing','approved','ana','c_66413baa3dca4b63aaa16411d9a2a5076','t_66413baa3deaf10e5ddd9d0ee61e5ff28','8062e0081','p_66413baa3e16d2ea2aea0089ea47bf473','reschedule');
INSERT INTO "recado_audit" VALUES(7,1.79888575873207545285e+09,'north','succeeded','returned',NULL,'c_66413baa3dca4b63aaa16411d9a2a5076','t_66413baa3deaf10e5ddd9d0ee61e5ff28','8062e0081','p_66413baa3e16d2ea2aea0089ea47bf473','reschedule');
INSERT INTO "recado_audit" VALUES(8,1.79888575873416876795e+09,'north','turn','answered','ana','c_66413baa3dca4b63aaa16411d9a2a5076','t_66413baa3deaf10e5ddd9d0ee61e5ff28',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(9,1.79888575873535537714e+09,'north','turn','needs_approval','ana','c_66413baa410fc9e20fb7e09c54c0b309d','t_66413baa4114a4f92d3616817964e743d',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(10,1.79888575873535537714e+09,'north','proposed','','ana','c_66413baa410fc9e20fb7e09c54c0b309d','t_66413baa4114a4f92d3616817964e743d','0396f1e37','p_66413baa4132cc9bc6a2d3f684691538a','reschedule');
INSERT INTO "recado_audit" VALUES(11,1.79888575873582172394e+09,'north','rejected','','ana','c_66413baa410fc9e20fb7e09c54c0b309d','t_66413baa4114a4f92d3616817964e743d','0396f1e37','p_66413baa4132cc9bc6a2d3f684691538a','reschedule');
INSERT INTO "recado_audit" VALUES(12,1.7988857587374684811e+09,'north','turn','needs_approval','ana','c_66413baa418c8da0824b5cf127e31313c','t_66413baa419347a32ecefea0776c72887',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(13,1.7988857587374684811e+09,'north','proposed','','ana','c_66413baa418c8da0824b5cf127e31313c','t_66413baa419347a32ecefea0776c72887','04d81a016','p_66413baa41b4161a1e8c6619950e647a3','reschedule');
INSERT INTO "recado_audit" VALUES(14,1.79888575873798251154e+09,'north','superseded','new message','ana','c_66413baa418c8da0824b5cf127e31313c','t_66413baa419347a32ecefea0776c72887','04d81a016','p_66413baa41b4161a1e8c6619950e647a3','reschedule');
INSERT INTO "recado_audit" VALUES(15,1.79888575875307059285e+09,'north','call','success Delivery:D1','ana','c_66413baa418c8da0824b5cf127e31313c','t_66413baa41df380281dcbb41521ddb305','eb9c0ea9c',NULL,'get_delivery');
INSERT INTO "recado_audit" VALUES(16,1.79888575875307059285e+09,'north','turn','answered','ana','c_66413baa418c8da0824b5cf127e31313c','t_66413baa41df380281dcbb41521ddb305',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(17,1.79888575875453639025e+09,'north','turn','needs_approval','ana','c_66413baa45b2f9edb1e8ae2931bf0009c','t_66413baa45ba9778ff5938138b1b572b7',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(18,1.79888575875453639025e+09,'north','proposed','','ana','c_66413baa45b2f9edb1e8ae2931bf0009c','t_66413baa45ba9778ff5938138b1b572b7','e455a0433','p_66413baa45e05e215b76308004c5a6ebd','reschedule');
INSERT INTO "recado_audit" VALUES(19,1.79888575875527834896e+09,'north','executing','approved','ana','c_66413baa45b2f9edb1e8ae2931bf0009c','t_66413baa45ba9778ff5938138b1b572b7','e455a0433','p_66413baa45e05e215b76308004c5a6ebd','reschedule');
INSERT INTO "recado_audit" VALUES(20,1.79888575875611329076e+09,'north','failed','Refused',NULL,'c_66413baa45b2f9edb1e8ae2931bf0009c','t_66413baa45ba9778ff5938138b1b572b7','e455a0433','p_66413baa45e05e215b76308004c5a6ebd','reschedule');
INSERT INTO "recado_audit" VALUES(21,1.79888575875756525994e+09,'north','turn','needs_approval','ana','c_66413baa46818997517ef2506f9bf6a39','t_66413baa468891380563d65a65639ac6d',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(22,1.79888575875756525994e+09,'north','proposed','','ana','c_66413baa46818997517ef2506f9bf6a39','t_66413baa468891380563d65a65639ac6d','50a8490ba','p_66413baa46a0e69690af58943cc21b207','reschedule');
INSERT INTO "recado_audit" VALUES(23,1.79888575875817847255e+09,'north','executing','approved','ana','c_66413baa46818997517ef2506f9bf6a39','t_66413baa468891380563d65a65639ac6d','50a8490ba','p_66413baa46a0e69690af58943cc21b207','reschedule');
INSERT INTO "recado_audit" VALUES(24,1.79888575875879144663e+09,'north','uncertain','TimeoutError',NULL,'c_66413baa46818997517ef2506f9bf6a39','t_66413baa468891380563d65a65639ac6d','50a8490ba','p_66413baa46a0e69690af58943cc21b207','reschedule');
INSERT INTO "recado_audit" VALUES(25,1.79888575876010751728e+09,'north','turn','needs_approval','ana','c_66413baa471f28bc07f6df3be46ed04c9','t_66413baa47258667be22525b7d1683cba',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(26,1.79888575876010751728e+09,'north','proposed','','ana','c_66413baa471f28bc07f6df3be46ed04c9','t_66413baa47258667be22525b7d1683cba','1f5871cd5','p_66413baa4741acf374a74199c2fcd5eb6','reschedule');
INSERT INTO "recado_audit" VALUES(27,1.79888575876068639754e+09,'north','executing','approved','ana','c_66413baa471f28bc07f6df3be46ed04c9','t_66413baa47258667be22525b7d1683cba','1f5871cd5','p_66413baa4741acf374a74199c2fcd5eb6','reschedule');
INSERT INTO "recado_audit" VALUES(28,1.79888575876127028464e+09,'north','running','returned',NULL,'c_66413baa471f28bc07f6df3be46ed04c9','t_66413baa47258667be22525b7d1683cba','1f5871cd5','p_66413baa4741acf374a74199c2fcd5eb6','reschedule');
INSERT INTO "recado_audit" VALUES(29,1.79888575876673674578e+09,'north','turn','needs_approval','ana','c_66413baa48a089eaa6eab9ce07c2e4f13','t_66413baa48a8f97b2d80333c1847e3905',NULL,NULL,NULL);
INSERT INTO "recado_audit" VALUES(30,1.79888575876673674578e+09,'north','proposed','','ana','c_66413baa48a089eaa6eab9ce07c2e4f13','t_66413baa48a8f97b2d80333c1847e3905','658f157fe','p_66413baa48c958bd74c295c299e9cb0d8','reschedule');
CREATE TABLE recado_conversations (
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	shown TEXT, 
	unfinished TEXT, 
	handoff TEXT, 
	note TEXT, 
	fence INTEGER NOT NULL, 
	lease_until DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	instructions TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "recado_conversations" VALUES('c_66413baa2927bc7d8eca1622486122052','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa2c7f10c8612f5db09d58bbf18"]',NULL,NULL,NULL,1,0.0,1.79888575863559365278e+09,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa3dca4b63aaa16411d9a2a5076','north','ana','{"pages":2,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":true,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','[]',NULL,NULL,NULL,2,0.0,1798885758.72064,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa410fc9e20fb7e09c54c0b309d','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa4132cc9bc6a2d3f684691538a"]',NULL,NULL,NULL,1,0.0,1.79888575873451519015e+09,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa418c8da0824b5cf127e31313c','north','ana','{"pages":2,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":true,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','[]',NULL,NULL,NULL,2,0.0,1.79888575873655438418e+09,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa45b2f9edb1e8ae2931bf0009c','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa45e05e215b76308004c5a6ebd"]',NULL,NULL,NULL,1,0.0,1.79888575875354552271e+09,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa46818997517ef2506f9bf6a39','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa46a0e69690af58943cc21b207"]',NULL,NULL,NULL,1,0.0,1798885758.75685,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa471f28bc07f6df3be46ed04c9','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa4741acf374a74199c2fcd5eb6"]',NULL,NULL,NULL,1,0.0,1.79888575875938129425e+09,'');
INSERT INTO "recado_conversations" VALUES('c_66413baa48a089eaa6eab9ce07c2e4f13','north','ana','{"pages":1,"first_page":0,"reasoned_from":0,"prefix":"5e0e92d954478afc804bcbc06f32373e","tainted":false,"answered":true,"just_approved":false,"touched":[],"unanswered":[],"options":[]}','["p_66413baa48c958bd74c295c299e9cb0d8"]',NULL,NULL,NULL,1,0.0,1.79888575876545643811e+09,'');
CREATE TABLE recado_locks (
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	proposal TEXT, 
	generation INTEGER NOT NULL, 
	PRIMARY KEY (tenant, name)
)
 WITHOUT ROWID

;
INSERT INTO "recado_locks" VALUES('north','Delivery:D1',NULL,2);
INSERT INTO "recado_locks" VALUES('north','Delivery:D2','p_66413baa46a0e69690af58943cc21b207',0);
INSERT INTO "recado_locks" VALUES('north','Delivery:D5','p_66413baa4741acf374a74199c2fcd5eb6',0);
CREATE TABLE recado_outbox (
	id TEXT NOT NULL, 
	hook TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	body TEXT NOT NULL, 
	proposal TEXT, 
	tries INTEGER NOT NULL, 
	due_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE recado_pages (
	conversation TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	said TEXT, 
	replied TEXT, 
	messages TEXT NOT NULL, 
	PRIMARY KEY (conversation, number)
);
INSERT INTO "recado_pages" VALUES('c_66413baa2927bc7d8eca1622486122052',0,1.79888575863559365278e+09,'move it','Move chair to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"a8b1faee3","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa3dca4b63aaa16411d9a2a5076',0,1798885758.72064,'mové la silla','Move chair to martes, 4 de marzo de 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nHáblale directamente al usuario, en su idioma: responde en español.\n</context>\nmové la silla","said":"mové la silla"},{"role":"assistant","text":"","calls":[{"id":"8062e0081","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa3dca4b63aaa16411d9a2a5076',1,1.79888575873416876795e+09,NULL,'¿Algo más?','[{"role":"tool","text":"{\"status\":\"succeeded\",\"arguments\":{\"delivery\":\"D1\",\"day\":\"2031-03-04\"},\"data\":{\"day\":\"2031-03-04\"},\"message\":\"Done, and the user was told. Go on with anything else that they asked for.\"}","answers":"8062e0081"},{"role":"assistant","text":"¿Algo más?"}]');
INSERT INTO "recado_pages" VALUES('c_66413baa410fc9e20fb7e09c54c0b309d',0,1.79888575873451519015e+09,'move it','Move chair to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"0396f1e37","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa418c8da0824b5cf127e31313c',0,1.79888575873655438418e+09,'move it','Move chair to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"04d81a016","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa418c8da0824b5cf127e31313c',1,1.79888575873775291439e+09,'when is it due?','It comes on Monday.','[{"role":"tool","text":"{\"status\":\"superseded\",\"arguments\":{\"delivery\":\"D1\",\"day\":\"2031-03-04\"},\"message\":\"Not done: the user did not confirm it. Call the tool again if they want it.\"}","answers":"04d81a016"},{"role":"assistant","text":"…"},{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nwhen is it due?","said":"when is it due?"},{"role":"assistant","text":"","calls":[{"id":"eb9c0ea9c","name":"get_delivery","arguments":"{\"delivery\":\"D1\"}","opaque":null}]},{"role":"tool","text":"{\"status\":\"success\",\"data\":{\"id\":\"D1\",\"item\":\"chair\",\"customer\":\"ana\",\"tenant\":\"north\",\"day\":\"2031-03-03\",\"version\":1,\"note\":\"\"}}","answers":"eb9c0ea9c"},{"role":"assistant","text":"It comes on Monday."}]');
INSERT INTO "recado_pages" VALUES('c_66413baa45b2f9edb1e8ae2931bf0009c',0,1.79888575875354552271e+09,'move it','Move chair to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"e455a0433","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa46818997517ef2506f9bf6a39',0,1798885758.75685,'move it','Move lamp to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"50a8490ba","name":"reschedule","arguments":"{\"delivery\":\"D2\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa471f28bc07f6df3be46ed04c9',0,1.79888575875938129425e+09,'move it','Move rug to Tuesday, March 4, 2031?','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"1f5871cd5","name":"reschedule","arguments":"{\"delivery\":\"D5\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
INSERT INTO "recado_pages" VALUES('c_66413baa48a089eaa6eab9ce07c2e4f13',0,1.79888575876545643811e+09,'move it','Waiting for approval: “Move chair to Tuesday, March 4, 2031?”','[{"role":"user","text":"<context>\nNow: Saturday 2027-01-02 10:29, UTC.\nSpeak to the user directly, in their language.\n</context>\nmove it","said":"move it"},{"role":"assistant","text":"","calls":[{"id":"658f157fe","name":"reschedule","arguments":"{\"delivery\":\"D1\",\"day\":\"2031-03-04\"}","opaque":null}]}]');
CREATE TABLE recado_proposals (
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	state TEXT NOT NULL, 
	told TEXT NOT NULL, 
	noted TEXT, 
	revision INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	due_at DOUBLE, 
	terms TEXT NOT NULL, 
	progress TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "recado_proposals" VALUES('p_66413baa2c7f10c8612f5db09d58bbf18','north','ana','c_66413baa2927bc7d8eca1622486122052','reschedule','expired','expired',NULL,1,1.79888575871222209929e+09,NULL,'{"id":"p_66413baa2c7f10c8612f5db09d58bbf18","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa2927bc7d8eca1622486122052","turn":"t_66413baa295af941053bd683863204358","call":"a8b1faee3","created_at":1798885758.712222,"expires_at":1798885759.712222}','{"changed_at":1798885760.7151332,"approver":null,"attempt":0,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa3e16d2ea2aea0089ea47bf473','north','ana','c_66413baa3dca4b63aaa16411d9a2a5076','reschedule','succeeded','succeeded','succeeded',2,1.79888575872541379933e+09,NULL,'{"id":"p_66413baa3e16d2ea2aea0089ea47bf473","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"es","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to martes, 4 de marzo de 2031?","confirmable":true,"conversation":"c_66413baa3dca4b63aaa16411d9a2a5076","turn":"t_66413baa3deaf10e5ddd9d0ee61e5ff28","call":"8062e0081","created_at":1798885758.7254138,"expires_at":1798886658.7254138}','{"changed_at":1798885758.7320755,"approver":"ana","attempt":1,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"Moved to martes, 4 de marzo de 2031.","result":{"day":"2031-03-04"},"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa4132cc9bc6a2d3f684691538a','north','ana','c_66413baa410fc9e20fb7e09c54c0b309d','reschedule','rejected','rejected',NULL,1,1.79888575873535537714e+09,NULL,'{"id":"p_66413baa4132cc9bc6a2d3f684691538a","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa410fc9e20fb7e09c54c0b309d","turn":"t_66413baa4114a4f92d3616817964e743d","call":"0396f1e37","created_at":1798885758.7353554,"expires_at":1798886658.7353554}','{"changed_at":1798885758.7358217,"approver":null,"attempt":0,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa41b4161a1e8c6619950e647a3','north','ana','c_66413baa418c8da0824b5cf127e31313c','reschedule','superseded','superseded','superseded',1,1.7988857587374684811e+09,NULL,'{"id":"p_66413baa41b4161a1e8c6619950e647a3","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa418c8da0824b5cf127e31313c","turn":"t_66413baa419347a32ecefea0776c72887","call":"04d81a016","created_at":1798885758.7374685,"expires_at":1798886658.7374685}','{"changed_at":1798885758.7379825,"approver":null,"attempt":0,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa45e05e215b76308004c5a6ebd','north','ana','c_66413baa45b2f9edb1e8ae2931bf0009c','reschedule','failed','failed',NULL,2,1.79888575875453639025e+09,NULL,'{"id":"p_66413baa45e05e215b76308004c5a6ebd","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa45b2f9edb1e8ae2931bf0009c","turn":"t_66413baa45ba9778ff5938138b1b572b7","call":"e455a0433","created_at":1798885758.7545364,"expires_at":1798886658.7545364}','{"changed_at":1798885758.7561133,"approver":"ana","attempt":1,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"The van is full.","result":null,"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa46a0e69690af58943cc21b207','north','ana','c_66413baa46818997517ef2506f9bf6a39','reschedule','uncertain','uncertain',NULL,2,1.79888575875756525994e+09,1.79888575975879144667e+09,'{"id":"p_66413baa46a0e69690af58943cc21b207","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D2","day":"2031-03-04"},"versions":[["Delivery:D2",1]],"locks":["Delivery:D2"],"quote":null,"summary":"Move lamp to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa46818997517ef2506f9bf6a39","turn":"t_66413baa468891380563d65a65639ac6d","call":"50a8490ba","created_at":1798885758.7575653,"expires_at":1798886658.7575653}','{"changed_at":1798885758.7587914,"approver":"ana","attempt":1,"checks":0,"unknown_since":1798885758.7581785,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":null}');
INSERT INTO "recado_proposals" VALUES('p_66413baa4741acf374a74199c2fcd5eb6','north','ana','c_66413baa471f28bc07f6df3be46ed04c9','reschedule','running','running',NULL,2,1.79888575876010751728e+09,1.79888575976127028464e+09,'{"id":"p_66413baa4741acf374a74199c2fcd5eb6","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D5","day":"2031-03-04"},"versions":[["Delivery:D5",1]],"locks":["Delivery:D5"],"quote":null,"summary":"Move rug to Tuesday, March 4, 2031?","confirmable":true,"conversation":"c_66413baa471f28bc07f6df3be46ed04c9","turn":"t_66413baa47258667be22525b7d1683cba","call":"1f5871cd5","created_at":1798885758.7601075,"expires_at":1798886658.7601075}','{"changed_at":1798885758.7612703,"approver":"ana","attempt":1,"checks":0,"unknown_since":1798885758.7606864,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":"job-1"}');
INSERT INTO "recado_proposals" VALUES('p_66413baa48c958bd74c295c299e9cb0d8','north','ana','c_66413baa48a089eaa6eab9ce07c2e4f13','reschedule','pending','pending',NULL,0,1.79888575876673674578e+09,1.79888665876673674586e+09,'{"id":"p_66413baa48c958bd74c295c299e9cb0d8","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"en","timezone":"UTC"},"tool":"reschedule","signature":"11c2d17c8c55632514dce4a799402c06","arguments":{"delivery":"D1","day":"2031-03-04"},"versions":[["Delivery:D1",1]],"locks":["Delivery:D1"],"quote":null,"summary":"Move chair to Tuesday, March 4, 2031?","confirmable":false,"conversation":"c_66413baa48a089eaa6eab9ce07c2e4f13","turn":"t_66413baa48a8f97b2d80333c1847e3905","call":"658f157fe","created_at":1798885758.7667367,"expires_at":1798886658.7667367}','{"changed_at":1798885758.7667367,"approver":null,"attempt":0,"checks":0,"unknown_since":null,"escalated":false,"corrected":false,"handoff":null,"words":"","result":null,"reference":null}');
CREATE TABLE recado_quotas (
	tenant TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	turns INTEGER NOT NULL, 
	PRIMARY KEY (tenant, user_id)
)
 WITHOUT ROWID

;
INSERT INTO "recado_quotas" VALUES('north','ana',20820,9);
CREATE TABLE recado_requests (
	tenant TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	fence INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	proposals TEXT NOT NULL, 
	reply TEXT, 
	PRIMARY KEY (tenant, user_id, "key")
);
INSERT INTO "recado_requests" VALUES('north','ana','d37f6c33da172c38b6e5591f6be326ce','4d9e5a4ae2db96d18de2d666ab9ed684','c_66413baa3dca4b63aaa16411d9a2a5076',1,1798885758.72064,'["p_66413baa3e16d2ea2aea0089ea47bf473"]','{"status":"needs_approval","text":"Move chair to martes, 4 de marzo de 2031?","conversation":"c_66413baa3dca4b63aaa16411d9a2a5076","proposals":[{"id":"p_66413baa3e16d2ea2aea0089ea47bf473","requester":{"id":"ana","tenant":"north","scopes":["move"],"locale":"es","timezone":"UTC"},"tool":"reschedule","arguments":{"delivery":"D1","day":"2031-03-04"},"quote":null,"summary":"Move chair to martes, 4 de marzo de 2031?","state":"pending","expires_at":"2027-01-02T10:44:18.725414Z","conversation":"c_66413baa3dca4b63aaa16411d9a2a5076"}],"receipts":[],"calls":[{"tool":"reschedule","arguments":{"delivery":"D1","day":"2031-03-04"},"status":"pending","data":null,"message":""}],"usage":{"input_tokens":136,"output_tokens":19,"cost":null},"stop_reason":null}');
CREATE TABLE recado_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT recado_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "recado_version" VALUES('0001');
CREATE INDEX recado_conversations_unfinished ON recado_conversations (tenant, user_id, unfinished) WHERE unfinished IS NOT NULL;
CREATE INDEX recado_proposals_conversation ON recado_proposals (conversation, created_at);
CREATE INDEX recado_proposals_user ON recado_proposals (tenant, user_id, created_at);
CREATE INDEX recado_proposals_state ON recado_proposals (tenant, state, created_at);
CREATE INDEX recado_proposals_due ON recado_proposals (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX recado_outbox_due ON recado_outbox (hook, due_at);
CREATE INDEX recado_outbox_proposal ON recado_outbox (proposal) WHERE proposal IS NOT NULL;
CREATE INDEX recado_audit_conversation ON recado_audit (conversation);
CREATE TRIGGER recado_audit_no_update BEFORE UPDATE ON recado_audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER recado_audit_no_delete BEFORE DELETE ON recado_audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
COMMIT;
