SET password_encryption = md5;
CREATE USER checkout PASSWORD 'checkout';
CREATE USER reporting PASSWORD 'reporting' IN ROLE pg_read_all_data;
CREATE USER monitor PASSWORD 'watch-the-shop' IN ROLE pg_monitor;
ALTER USER checkout SET statement_timeout = '4s';
CREATE DATABASE shop OWNER checkout;
\connect shop
SET ROLE checkout;
CREATE TABLE products AS SELECT n AS id, 'product ' || n AS name, n * 100 AS price FROM generate_series(1, 500) n;
ALTER TABLE products ADD PRIMARY KEY (id);
CREATE TABLE orders (id serial PRIMARY KEY, customer_id int, total int);
INSERT INTO orders (customer_id, total) SELECT n % 500, n FROM generate_series(1, 5000) n;
CREATE INDEX ON orders (customer_id);
ANALYZE products, orders;
